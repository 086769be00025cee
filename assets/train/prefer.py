"""Direct preference optimisation: survivors over the candidates that fell."""

from transformers import AutoTokenizer, set_seed
from trl import DPOConfig, DPOTrainer

import stage


def main() -> None:
    args = stage.options(__doc__, "dpo", learning_rate=2e-5).parse_args()
    set_seed(args.seed)
    trainer = DPOTrainer(
        stage.base_model(args.model),
        args=DPOConfig(**stage.config(args), max_length=None),
        train_dataset=stage.training_rows(args.data, args.longest, "chosen", "rejected"),
        processing_class=AutoTokenizer.from_pretrained(args.model),
        peft_config=stage.lora(),
    )
    stage.train(trainer, args.out)


if __name__ == "__main__":
    main()
