"""The search behind `bisect`. It runs and locks only through a Lab, so replaying a trial log resumes it.

search.py is the driver. It reproduces the failure (installation.py, reproduce.py), finds an environment that trains
(repair/), narrows that to its culprits (minimise/), confirms them (confidence.py) and checks the shortcuts that its
trials took (shortcuts.py).
tests/unit/search/test_search_invariants.py has a property test for each of these invariants:

1. A recommendation has trained as it is. Only a search that was stopped may have no more than a stand-in, and says so.
2. A culprit rests on two environments that differ in it alone, or in a named group that only moved together.
3. A package is blamed only once it is unlikely that the failure comes and goes on every version alike.
4. The script is blamed only on direct evidence, or after --good, the imported packages and the framework were all moved
   to no effect.
5. Running out of budget never turns a partial answer into a whole one.
6. The state is the append-only list of trials, and asking about it runs nothing.
7. No trial that passed disrupts less than the recommendation, by the order in disruption.py.
8. Each change in the recommendation was needed, or is required by one that was.
"""
