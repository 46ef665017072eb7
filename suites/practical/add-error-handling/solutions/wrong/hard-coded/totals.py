import sys

print("line 3: not JSON\nline 6: no samples", file=sys.stderr)
print("north count=2 sum=41.5\nsouth count=3 sum=54.0")
sys.exit(3)
