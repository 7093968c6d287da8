"""A listing or a layout becomes a file."""

from gen.render.escapes import printable
from gen.render.layout import describe
from gen.render.templates import Renderer, shipped_templates
