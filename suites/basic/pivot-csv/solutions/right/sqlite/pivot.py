import csv
import sqlite3
import sys

db = sqlite3.connect(":memory:")
db.create_function("lower", 1, str.lower)  # SQLite's own knows only ASCII.
db.execute("create table sales (month text, product text, units integer)")
with open(sys.argv[1], newline="") as export:
    db.executemany("insert into sales values (:month, :product, :units)", csv.DictReader(export))

months = [month for (month,) in db.execute("select distinct month from sales order by month")]
columns = "".join(", sum(iif(month = ?, units, 0))" for _ in months)
with open(sys.argv[2], "w", newline="") as out:
    writer = csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(["product"] + months)
    writer.writerows(db.execute(f"select product{columns} from sales group by product order by lower(product)", months))
