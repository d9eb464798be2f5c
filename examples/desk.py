"""Train on a made-up support log, and serve the desk. Arguments go to `hran serve`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import hran
from hran.cli import main

MODEL = "demo-desk.safetensors"  # which is replaced if it exists

with tempfile.TemporaryDirectory() as folder:
    log, script = Path(folder, "chats.csv"), Path(__file__).with_name("make_chats.py")
    subprocess.run([sys.executable, script, log, "--tickets", "3000"], check=True)
    hran.train(log, output=MODEL, overwrite=True, hidden_size=64, epochs=5)
print('As the customer, try "My kettle arrived broken." or "Can I return my rug?"', flush=True)
main(["serve", MODEL, *sys.argv[1:]])
