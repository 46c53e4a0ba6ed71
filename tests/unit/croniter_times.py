"""For each line "SECONDS EXPRESSION" of the input, prints croniter's next five times in UTC."""
import sys

from croniter import croniter

for line in sys.stdin:
    start, expression = line.split(None, 1)
    times = croniter(expression, int(start))
    print(line.strip(), "->", *(int(times.get_next(float)) for _ in range(5)))
