"""Fine-tunes with transformers' Trainer: python hf_trainer.py FOLDER emo|mle"""

import math
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

folder, objective = Path(sys.argv[1]), sys.argv[2]
given = torch.load(folder / "given.pt")
# Nothing predicts a block's first token, and yet Trainer would count its label in the mean.
sets = {
    split: [{"input_ids": ids, "labels": ids.index_fill(0, torch.tensor(0), -100)} for ids in given[split]]
    for split in ("train", "val", "test")
}
model = AutoModelForCausalLM.from_pretrained(given["model"], attn_pdrop=0.0, embd_pdrop=0.0, resid_pdrop=0.0)


class EmoTrainer(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        if not model.training:
            return super().compute_loss(model, inputs, return_outputs, num_items_in_batch)
        return EMOLoss(model(inputs["input_ids"]).logits, inputs["labels"], cost, mode=1)


if objective == "emo":
    from emo import EMOLoss

    cost = model.lm_head.weight.detach().clone()

arguments = TrainingArguments(
    "trainer",
    num_train_epochs=1,
    train_sampling_strategy="sequential",
    per_device_train_batch_size=given["batch_size"],
    per_device_eval_batch_size=given["eval_batch_size"],
    learning_rate=given["lr"],
    max_grad_norm=0,
    prediction_loss_only=True,
    save_strategy="no",
    report_to="none",
    use_cpu=True,
)
tokenizer = AutoTokenizer.from_pretrained(given["model"])
trainer = (EmoTrainer if objective == "emo" else Trainer)(model, arguments, train_dataset=sets["train"])
trainer.train()
trainer.evaluate(sets["val"])
loss = trainer.evaluate(sets["test"])["eval_loss"]
trainer.save_model("model")
tokenizer.save_pretrained("model")
Path("score.txt").write_text(str(math.exp(loss)))
