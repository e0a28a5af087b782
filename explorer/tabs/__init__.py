"""The tabs. They read and change the session, and never call each other."""
