"""REVERIE's objects that people steer by: big things that stand still, each under one label."""

# Before an object's label among the kinds of landmark, since a toilet is a kind of room too.
OBJECT = "object:"

# Each label, and after the colon REVERIE's other names for it.
_THINGS = """
    bed; couch: sofa; chair: dining chair, office chair, desk chair, swivel chair, wooden chair;
    armchair: sofa chair, easy chair, recliner; lounge chair; stool: bar stool; bench; pew: pews;
    ottoman; table: office table; round table; dining table; coffee table; pool table;
    end table: side table, sidetable; nightstand: bedside table; massage table: massage bed;
    desk: computer desk; dresser: chest of drawers; wardrobe; display case;
    cabinet: kitchen cabinet, cabinets, cupboard; shelf: shelves; bookshelf: bookcase;
    counter: countertop, kitchen counter, bathroom counter;
    island: kitchen island, kitchen center island; vanity; shower; toilet; bathtub: tub;
    sink: washbasin, wash basin, basin, bathroom sink; mirror; stove; oven; refrigerator: fridge;
    washer: washing machine; dryer: clothes dryer; fireplace; piano; tv: television;
    lamp: floor lamp; rug; painting: picture, art, wall art; plant: potted plant, plants; vase;
    statue: sculpture, bust; clock; column: pillar; railing: stair rail, banister; window;
    treadmill; water cooler; fire extinguisher
"""
LABEL_OF = {
    name.strip(): entry.split(":")[0].strip()
    for entry in _THINGS.split(";")
    for name in entry.replace(":", ",").split(",")
}
