"""What Python asks of a warehouse, with a module for each one."""

from liftmart.warehouse.base import Warehouse
from liftmart.warehouse.tables import Column, Row, Rows, Table, literal, quoted

__all__ = ["Column", "Row", "Rows", "Table", "Warehouse", "literal", "quoted"]
