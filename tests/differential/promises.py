class Broken(Exception): pass
check_launch=None
