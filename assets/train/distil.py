"""Supervised distillation, with a value head that learns pass or fail and a penalty on redundant rationale."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from torch.nn import functional
from transformers import AutoTokenizer, set_seed
from trl import SFTConfig, SFTTrainer

import stage

VALUE_WEIGHT = 0.5
REDUNDANCY_WEIGHT = 0.5
FIRST_CODE = re.compile(r"^(```|<<<<<<<)|\Z", re.MULTILINE)


def encode(tokenizer: Any, row: dict[str, Any], is_imitated: bool, has_passed: bool) -> dict[str, Any]:
    def tokens(messages: list[dict[str, str]], **how: bool) -> list[int]:
        return list(tokenizer.apply_chat_template(messages, return_dict=False, **how))

    reply = row["completion"][0]["content"]
    rationale = FIRST_CODE.split(reply, maxsplit=1)[0]
    return {
        "input_ids": tokens(row["prompt"] + row["completion"]),
        "reply_start": len(tokens(row["prompt"], add_generation_prompt=True)),
        "rationale_length": len(tokenizer.encode(rationale, add_special_tokens=False)),
        "is_imitated": is_imitated,
        "has_passed": has_passed,
    }


def collate(rows: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
    ids = [torch.tensor(row["input_ids"]) for row in rows]
    batch = {key: torch.tensor([row[key] for row in rows]) for key in rows[0] if key != "input_ids"}
    padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True)
    return {**batch, "input_ids": padded, "length": torch.tensor([len(each) for each in ids])}


def redundancy(log_probs: torch.Tensor, rationale: torch.Tensor) -> torch.Tensor:
    """Unlikelihood of saying again a token that the rationale has had, where it goes on with another."""
    said = functional.one_hot(rationale, log_probs.size(-1))
    repeats = (said.cumsum(0) > 0) & (said == 0)
    mass = (log_probs[: len(rationale)].exp() * repeats).sum(-1)
    return -torch.log1p(-mass.clamp(max=0.999)).sum() / max(len(rationale), 1)


class Distiller(SFTTrainer):
    def compute_loss(
        self, model: Any, inputs: dict[str, torch.Tensor], return_outputs: bool = False, **_: Any
    ) -> torch.Tensor:
        ids, skipped = inputs["input_ids"], int(inputs["reply_start"].min()) - 1
        # Padding comes last, where no earlier token attends to it.
        output = model(input_ids=ids, output_hidden_states=True, logits_to_keep=ids.size(1) - skipped)
        last_states = output.hidden_states[-1][torch.arange(len(ids)), inputs["length"] - 1]
        guess = self.accelerator.unwrap_model(model).value_head(last_states.float()).squeeze(-1)
        imitation = repetition = torch.zeros((), device=ids.device)
        for row in inputs["is_imitated"].nonzero().flatten():
            start, end = inputs["reply_start"][row], inputs["length"][row]
            log_probs = output.logits[row, start - 1 - skipped : end - 1 - skipped].float().log_softmax(-1)
            reply = ids[row, start:end]
            imitation = imitation + functional.nll_loss(log_probs, reply) / len(ids)
            repetition = repetition + redundancy(log_probs, reply[: inputs["rationale_length"][row]]) / len(
                ids
            )
        value = functional.binary_cross_entropy_with_logits(guess, inputs["has_passed"].float())
        for name, loss in [("imitation", imitation), ("value", value), ("redundancy", repetition)]:
            self._metrics["train"][f"{name}_loss"].append(
                self.accelerator.gather(loss.detach()).mean().item()
            )
        return imitation + VALUE_WEIGHT * value + REDUNDANCY_WEIGHT * repetition


def main() -> None:
    parser = stage.options(__doc__, "sft", learning_rate=3e-4)
    parser.add_argument(
        "--outcomes", type=Path, required=True, help="`--format rl`, for the turns that failed"
    )
    args = parser.parse_args()
    set_seed(args.seed)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    rows = [
        encode(tokenizer, row, True, True)
        for row in stage.training_rows(args.data, args.longest, "completion")
    ]
    turns = [
        turn
        for debate in stage.training_rows(args.outcomes, args.longest, "turns")
        for turn in debate["turns"]
    ]
    failed = [turn for turn in turns if turn["outcome"] == "failed"][: len(rows)]
    rows += [encode(tokenizer, turn, False, False) for turn in failed]

    model = stage.base_model(args.model)
    model.value_head = torch.nn.Linear(model.config.hidden_size, 1)
    torch.nn.init.zeros_(model.value_head.weight)
    config = SFTConfig(
        **stage.config(args), remove_unused_columns=False, dataset_kwargs={"skip_prepare_dataset": True}
    )
    trainer = Distiller(
        model,
        config,
        data_collator=collate,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        peft_config=stage.lora("value_head"),
    )
    stage.train(trainer, args.out)


if __name__ == "__main__":
    main()
