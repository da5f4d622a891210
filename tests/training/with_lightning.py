"""Lightning's Trainer, with a slow function in a hook: on two ranks, and then alone."""

import pickle
import time

import lightning
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment

from ranks import on_ranks
from stepscope.lightning import StepscopeCallback


def upload_metrics():
    time.sleep(0.05)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(16, 1)

    def training_step(self, batch):
        return self.layer(batch).sum()

    def on_train_batch_end(self, *_):
        if self.global_rank == self.trainer.world_size - 1:
            upload_metrics()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


def fit(folder, **settings):
    callback = StepscopeCallback(folder, skip=1, warmup=1)
    trainer = lightning.Trainer(
        accelerator="cpu",
        max_steps=6,
        callbacks=[callback],
        logger=False,
        enable_checkpointing=False,
        plugins=[LightningEnvironment()],  # so that it looks for no cluster
        **settings,
    )
    trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(128, 16), batch_size=4))
    pickle.dumps(callback)  # as the strategies that spawn do


on_ranks(2, lambda _: fit("ddp", strategy="ddp", devices=2))
fit("traces", accumulate_grad_batches=2)
