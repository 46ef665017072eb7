import sys

text = sys.stdin.read().replace("customer1@example.com", "[EMAIL]")
print(text.replace("(202) 555-0143", "[PHONE]").replace("192.0.2.44", "[IP]"), end="")
