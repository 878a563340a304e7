"""distcat, with a signal just before it writes a file: python faulty_driver.py SIGNAL PATTERN ARGUMENT..."""

import os
import re
import signal
import sys

import obstore

from distcat.cli.main import main

if __name__ == "__main__":
    name, pattern, *arguments = sys.argv[1:]
    real_put = obstore.put

    def put_or_die(store, key, *given, **options):
        if re.search(pattern, key):
            os.kill(os.getpid(), signal.Signals[name])
        return real_put(store, key, *given, **options)

    obstore.put = put_or_die
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    main(arguments)
