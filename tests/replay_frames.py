"""Plays a simulator's side of a conversation over a real socket: replay_frames.py FRAMES LOG [--options]

FRAMES is a JSON list of frames in hex. LOG gets the arguments and the agent's answers, and is written a
moment after the conversation, as a simulator's results are.
"""

import argparse
import json
import time
from pathlib import Path

import zmq

parser = argparse.ArgumentParser()
parser.add_argument("frames", type=Path)
parser.add_argument("log", type=Path)
parser.add_argument("--openGymPort", type=int)
parser.add_argument("--simSeed", type=int)
args = parser.parse_args()

socket = zmq.Context().socket(zmq.REQ)
socket.connect(f"tcp://localhost:{args.openGymPort}")
answers = []
for frame in json.loads(args.frames.read_text()):
    socket.send(bytes.fromhex(frame))
    answers.append(socket.recv().hex())
    if answers[-1] == "1001":
        break
time.sleep(0.02)
with args.log.open("a") as log:
    print(json.dumps({"seed": args.simSeed, "answers": answers}), file=log)
