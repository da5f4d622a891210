// Who holds the peak of memory, on the fullest device.
import { sayName, sayShare, sayValue } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList } from "../ui/bar_list.js";
import { card } from "../ui/card.js";

const sayBytes = (/** @type {number} */ bytes) => sayValue(bytes, "bytes");

/** @param {string} name of a table */
function rowsOfFullest(name) {
  const { rank, device } = table("memory").row(0);
  return table(name).rows.filter((row) => row.rank === rank && row.device === device);
}

export function memoryHolders() {
  if (!table("memory_holders").length) return null;
  const { color } = partLook("compute");
  /** @param {import("../data/table.js").Row} row */
  const bar = ({ site, name, detail, role, bytes, share }) => ({
    name: site ?? sayName(name),
    detail: [detail, role && sayName(role)].filter(Boolean).join(", "),
    pieces: [{ size: bytes, color }],
    value: sayBytes(bytes),
    remark: sayShare(share),
  });
  const { rank, peak_bytes } = table("memory").row(0);
  const caption = `Of ${sayBytes(peak_bytes)} on rank ${rank}, the fullest.`;
  return ["memory_holders", "memory_roles", "memory_modules"]
    .filter((name) => rowsOfFullest(name).length)
    .map((name) =>
      card(
        { id: name.replace("_", "-"), title: table(name).title, caption },
        barList(rowsOfFullest(name).map(bar)),
      ),
    );
}

export function changedMemory() {
  const [peak, ...sites] = table("diff_memory").rows;
  if (!peak) return null;
  const bars = sites
    .filter((row) => Math.abs(row.change_bytes) > peak.before_bytes / 1000)
    .map(({ name, detail, change_bytes, verdict }) => ({
      name,
      detail,
      pieces: [
        { size: Math.abs(change_bytes), color: change_bytes > 0 ? "var(--blame)" : "var(--good)" },
      ],
      value: `${change_bytes > 0 ? "+" : "−"}${sayBytes(Math.abs(change_bytes))}`,
      remark: verdict,
    }));
  const caption = `From ${sayBytes(peak.before_bytes)} to ${sayBytes(peak.after_bytes)}.`;
  return card({ id: "changed-memory", title: table("diff_memory").title, caption }, barList(bars));
}

/** @returns {import("./headline.js").Headline | null} */
export function memoryHeadline() {
  if (!table("memory").length) return null;
  const { basis, peak_bytes } = table("memory").row(0);
  const verb = basis === "dump" ? "at the dump is" : "peaks at";
  return { facts: [], title: `Memory ${verb} ${sayBytes(peak_bytes)}` };
}
