from .errors import HmaxError as HmaxError
