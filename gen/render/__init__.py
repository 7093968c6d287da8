"""A listing or a layout becomes a file."""

from gen.render.costs import costs
from gen.render.escapes import printable
from gen.render.layout import describe
from gen.render.templates import TEMPLATE_SUFFIXES, Renderer, Template, shipped_templates
