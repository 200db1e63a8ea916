"""The parts that serve a model which brings none of its own."""
