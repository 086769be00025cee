"""What the three stages share: their options, LoRA, and a merged model at the end."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset, load_dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM


def options(about: str | None, data: str, learning_rate: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("model", help="a name on the Hugging Face hub, or the folder of an earlier stage")
    parser.add_argument("data", type=Path, help=f"the output of `rdebate export --format {data}`")
    parser.add_argument("out", type=Path, help="the folder for the new model and its log")
    parser.add_argument("--steps", type=int, default=200, help="of the optimiser")
    parser.add_argument("--batch", type=int, default=4, help="examples for each worker in a step")
    parser.add_argument("--learning-rate", type=float, default=learning_rate, help="at its peak")
    parser.add_argument(
        "--bf16", action="store_true", help="mixed precision on a CPU too; a GPU has it anyway"
    )
    parser.add_argument("--longest", type=int, default=40_000, help="characters of a prompt that is kept")
    parser.add_argument("--seed", type=int, default=1, help="for weights, order and sampling")
    return parser


def training_rows(path: Path, longest: int, *fields: str) -> Dataset:
    """The rows of an export, without those that are kept for evaluation."""
    if not path.is_file() or not path.stat().st_size:
        raise SystemExit(f"{path} is missing or empty: write it with `rdebate export`")
    rows = load_dataset("json", data_files=str(path), split="train")
    for field in (*fields, "split"):
        if field not in rows.column_names:
            raise SystemExit(f"{path} has no `{field}`: see --help for the format that this stage reads")
    rows = rows.filter(
        lambda row: row["split"] == "train" and sum(len(each["content"]) for each in row["prompt"]) <= longest
    )
    if not len(rows):
        raise SystemExit(f"{path} has no training row: export more debates, or raise --longest")
    return rows


def base_model(name: str) -> Any:
    return AutoModelForCausalLM.from_pretrained(
        name, dtype="auto" if torch.cuda.is_available() else "float32"
    )


def lora(*also_trained: str) -> LoraConfig:
    kept = list(also_trained) or None
    return LoraConfig(
        task_type="CAUSAL_LM", r=16, lora_alpha=32, target_modules=r".*_proj", modules_to_save=kept
    )


def config(args: argparse.Namespace) -> dict[str, Any]:
    has_gpu = torch.cuda.is_available()
    return {
        "output_dir": str(args.out),
        "max_steps": args.steps,
        "per_device_train_batch_size": args.batch,
        "learning_rate": args.learning_rate,
        "seed": args.seed,
        "use_cpu": not has_gpu,
        "bf16": args.bf16 or has_gpu and torch.cuda.is_bf16_supported(),
        "activation_checkpointing": has_gpu,
        "ddp_find_unused_parameters": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }


def train(trainer: Any, out: Path) -> None:
    """Leaves a plain model in `out`, with the adapter merged, and one line of log.jsonl for each step."""
    trainer.train()
    if not trainer.accelerator.is_main_process:
        return
    model = trainer.accelerator.unwrap_model(trainer.model).merge_and_unload()
    if hasattr(model, "value_head"):
        torch.save(model.value_head.state_dict(), out / "value_head.pt")
        del model.value_head
    model.save_pretrained(out)
    # Ollama looks for the chat template and the rotary base only where older releases of transformers put them.
    trainer.processing_class.save_pretrained(out, save_jinja_files=False)
    saved = json.loads((out / "config.json").read_text())
    saved.setdefault("rope_theta", saved.get("rope_parameters", {}).get("rope_theta"))
    (out / "config.json").write_text(json.dumps(saved, indent=2))
    workers = trainer.accelerator.num_processes
    lines = (json.dumps({**entry, "workers": workers}) + "\n" for entry in trainer.state.log_history)
    (out / "log.jsonl").write_text("".join(lines))
