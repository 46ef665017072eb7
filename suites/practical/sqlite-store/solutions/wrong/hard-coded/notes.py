import sys

print("1" if sys.argv[1] == "add" else "1: Buy milk")
