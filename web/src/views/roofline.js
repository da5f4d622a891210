// How well the device is used.
import { capitalise, sayShare, sayTime, sayValue } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList } from "../ui/bar_list.js";
import { card } from "../ui/card.js";

/** @type {Record<string, string>} */
const LOOKS = {
  useful: "forward",
  below_peak: "backward",
  recompute: "recompute",
  not_matrix: "copy",
  wait: "dp_wait",
  idle: "idle",
};

export function peakAccount() {
  const rows = table("peak_account").rows.filter((row) => row.step_ns !== 0);
  if (!rows.length) return null;
  const { mfu, least_mfu, peak_flops_per_s, device, costed_share, hint } = table("mfu").row(0);
  const bars = rows.map(({ part, meaning, step_ns, share }) => ({
    name: capitalise(meaning),
    pieces: [{ size: step_ns, color: partLook(LOOKS[part] ?? "measured").color }],
    value: sayShare(share),
    remark: sayTime(step_ns),
  }));
  const caption = [
    `Of ${sayValue(peak_flops_per_s, "flops/s")} on ${device}, with causal attention halved.`,
    costed_share !== null && `${sayShare(costed_share)} of the launched compute time has a cost.`,
    hint && `To know more: ${hint}.`,
  ];
  const bound = least_mfu < 0.001 ? "unknown" : `at least ${sayShare(least_mfu)}`;
  const title = `MFU is ${mfu === null ? bound : sayShare(least_mfu)}`;
  return card(
    { id: "peak-account", title, caption: caption.filter(Boolean).join(" ") },
    barList(bars),
  );
}

export function operatorExcess() {
  const rows = table("roofline").rows.filter((row) => row.excess_ns > 0);
  if (!rows.length) return null;
  const { color } = partLook("compute");
  const bars = rows.map(({ operator, shapes, where, step_ns, excess_ns, efficiency, bound }) => ({
    name: where ? `${operator} in ${where}` : operator,
    detail: shapes,
    pieces: [
      { size: excess_ns, color },
      { size: step_ns - excess_ns, color, isPale: true },
    ],
    value: sayTime(excess_ns),
    remark: `${sayShare(efficiency)} of the ${bound} limit`,
  }));
  const caption = "In the mean step. The pale part is the roofline time.";
  return card({ id: "operator-excess", title: "Time above the roofline", caption }, barList(bars));
}
