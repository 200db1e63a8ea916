# SPDX-License-Identifier: GPL-2.0-or-later

# For ns-3's test.py: each example, whether to run it, and whether to run it under valgrind.
cpp_examples = [
    ("own-scheduler --policy=ns3::LeastSlack --episodes=1", "True", "True"),
    ("udp-downlink", "True", "True"),
]
python_examples: list[tuple[str, str]] = []
