"""GRPO as proposer and as skeptic, with each reply really tried by `rdebate score`."""

from __future__ import annotations

import json
import random
import shlex
import subprocess
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer

import stage

# The share of prompts with a wrong test rises from none to this.
LAST_WRONG_SHARE = 0.3


def prompts(path: Path, longest: int) -> list[dict[str, Any]]:
    """Each debate's first prompt in each role. An attack can be scored only beside a right patch."""
    found = []
    for debate in stage.training_rows(path, longest, "turns", "debate"):
        for role in ["proposer", "skeptic"][: 1 + debate["is_solved"]]:
            turns = [turn for turn in debate["turns"] if (turn["role"], turn["duty"]) == (role, "none")]
            found += [
                {"prompt": turn["prompt"], "role": role, "debate": debate["debate"]} for turn in turns[:1]
            ]
    return found


def curriculum(plain: list[Any], wrong: list[Any], length: int, dice: random.Random) -> list[Any]:
    def is_wrong(place: int) -> bool:
        return bool(wrong) and dice.random() < LAST_WRONG_SHARE * place / length

    return [dice.choice(wrong if is_wrong(place) else plain) for place in range(length)]


def main() -> None:
    parser = stage.options(__doc__, "rl", learning_rate=2e-5)
    parser.add_argument("--wrong-tests", type=Path, help="the same, of an `rdebate bench --wrong-test` run")
    parser.add_argument("--score", default="rdebate score", help="the command, with any weights")
    parser.add_argument("--reply-tokens", type=int, default=1024, help="the longest reply")
    args = parser.parse_args()
    set_seed(args.seed)
    config = GRPOConfig(
        **stage.config(args),
        num_generations=args.batch,
        max_completion_length=args.reply_tokens,
        temperature=0.7,
        shuffle_dataset=False,
    )
    wrong = prompts(args.wrong_tests, args.longest) if args.wrong_tests else []
    rows = curriculum(
        prompts(args.data, args.longest), wrong, args.steps * config.world_size, random.Random(args.seed)
    )

    pipe = subprocess.PIPE
    with subprocess.Popen(shlex.split(args.score), stdin=pipe, stdout=pipe, text=True, bufsize=1) as scorer:

        def score(reply: str, debate: str, role: str, seen: list[str]) -> float:
            assert scorer.stdin and scorer.stdout
            print(
                json.dumps({"debate": debate, "role": role, "reply": reply, "seen": seen}), file=scorer.stdin
            )
            answer = json.loads(scorer.stdout.readline() or '{"error": "it has ended"}')
            if "error" in answer:
                raise SystemExit(f"rdebate score, on {debate}: {answer['error']}")
            return float(answer["reward"])

        def trial(completions: list[Any], debate: list[str], role: list[str], **_: Any) -> list[float]:
            replies = [completion[0]["content"] for completion in completions]
            return [
                score(reply, debate[n], role[n], replies[:n] + replies[n + 1 :])
                for n, reply in enumerate(replies)
            ]

        trainer = GRPOTrainer(
            stage.base_model(args.model),
            reward_funcs=trial,
            args=config,
            train_dataset=Dataset.from_list(rows),
            processing_class=AutoTokenizer.from_pretrained(args.model),
            peft_config=stage.lora(),
        )
        stage.train(trainer, args.out)


if __name__ == "__main__":
    main()
