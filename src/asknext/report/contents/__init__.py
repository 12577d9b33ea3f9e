"""What the page says for each kind of result, in words that need no statistics."""

from asknext.report.contents.backtests import of_backtest as of_backtest
from asknext.report.contents.estimates import of_estimates as of_estimates
from asknext.report.contents.figures import of_figures as of_figures
from asknext.report.contents.plans import Handover as Handover
from asknext.report.contents.plans import of_plan as of_plan
from asknext.report.contents.rows import of_rows as of_rows
from asknext.report.contents.searches import of_search as of_search
from asknext.report.contents.sites import of_readings as of_readings
from asknext.report.contents.sites import of_site_errors as of_site_errors
