"""The depot's night run. It belongs to another team."""
import datetime

import freight

messages = []


def set_up(started):
    """`started` is a datetime. Parcels for the rigs have a zone that only the depot knows."""
    freight.today = lambda: started - datetime.timedelta(hours=6)
    freight.log = messages.append
    freight.WARNINGS = []
    freight.HOLIDAYS = freight.HOLIDAYS + ["2030-12-27"]
    freight.RATES["pallet"]["base"] = 4000
    freight.ZONE_PERCENT["offshore"] = 250
    usual = freight.zone_of
    freight.zone_of = lambda postcode: "offshore" if postcode.startswith("RIG") else usual(postcode)


def send_paper(grams, postcode):
    price = freight.quote_letter(grams, postcode)
    return freight.quote_parcel([{"grams": grams}], postcode) if price is None else price


def send_pallet(kg, postcode):
    try:
        return freight.quote_pallet(kg, postcode, tail_lift=True), freight.delivery(postcode)
    except SystemExit as stop:
        return stop.code
