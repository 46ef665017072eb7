"""Everything in the data file, with the look-ups that commands need."""
from ..core.errors import NotFound


class Records:
    def __init__(self, settings):
        self.settings = settings
        self.sites = {}
        self.staff = {}
        self.shifts = []
        self.patterns = []
        self.punches = []
        self.leave = []
        self.offers = []
        self.rotations = {}
        self.alerts = []
        self.rounds = []
        self.prescriptions = []
        self.sickness = []
        self.certificates = []
        self.expenses = []

    def site(self, key):
        if key not in self.sites:
            raise NotFound("site", key)
        return self.sites[key]

    def person(self, key):
        if key not in self.staff:
            raise NotFound("member of staff", key)
        return self.staff[key]

    def shift(self, key):
        for shift in self.shifts:
            if shift.id == key:
                return shift
        raise NotFound("shift", key)

    def rotation(self, site):
        if site.id not in self.rotations:
            raise NotFound("rotation at", site.id)
        return self.rotations[site.id]

    def people_at(self, site):
        return [person for _, person in sorted(self.staff.items()) if person.site is site]


def of_person(items, person):
    return [item for item in items if item.person is person]


def of_site(items, site):
    return [item for item in items if item.site is site]
