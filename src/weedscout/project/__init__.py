"""Projects: photos with their results and corrections, as the web page keeps them."""

from weedscout.project.editing import Pick
from weedscout.project.project import Project
from weedscout.project.store import ProjectError
from weedscout.project.teaching import teach

__all__ = ["Pick", "Project", "ProjectError", "teach"]
