"""Tour: giving a talk in full screen, and making one."""
