"""Plays a simulator's side of a conversation over a real socket: replay_frames.py FRAMES LOG [--options]

FRAMES is a JSON list of frames in hex. LOG gets the arguments and the agent's answers, and is written a
moment after the conversation, as a simulator's results are. With several ports, each agent in turn gets
each frame, its first state right after its greeting.
"""

import argparse
import json
import time
from pathlib import Path

import zmq

parser = argparse.ArgumentParser()
parser.add_argument("frames", type=Path)
parser.add_argument("log", type=Path)
parser.add_argument("--openGymPort", type=int, action="append")
parser.add_argument("--simSeed", type=int)
args = parser.parse_args()

context = zmq.Context()
sockets = {port: context.socket(zmq.REQ) for port in args.openGymPort}
frames = json.loads(args.frames.read_text())
turns = [(port, frame) for port in sockets for frame in frames[:2]]
turns += [(port, frame) for frame in frames[2:] for port in sockets]
answers = []
for port, frame in turns:
    if not sockets[port].last_endpoint:
        sockets[port].connect(f"tcp://localhost:{port}")
    sockets[port].send(bytes.fromhex(frame))
    answers.append(sockets[port].recv().hex())
    if answers[-1] == "1001" and frame != frames[-1]:
        break
time.sleep(0.02)
with args.log.open("a") as log:
    print(json.dumps({"seed": args.simSeed, "answers": answers}), file=log)
