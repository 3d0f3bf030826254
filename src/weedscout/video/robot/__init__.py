"""What a machine needs beyond plants in pixels: millimetres, its speed, rows and nozzle times.

Places on the ground are (ahead, left) of the machine, and angles turn to the left, as in ROS.
"""
