"""From files of dialogues to batches of token ids."""
