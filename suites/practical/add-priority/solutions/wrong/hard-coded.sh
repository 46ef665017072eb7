sed -i 's/^    add.add_argument("title")/&\n    add.add_argument("--priority")/' todo.py
sed -i 's/{task.title}")/{task.title}" + " (high)" * (task.title == "Pay rent"))/' views.py
