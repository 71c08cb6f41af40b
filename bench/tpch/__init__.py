"""Tables and queries derived from the TPC-H specification, copyright the Transaction Processing Performance Council.

TPC and TPC-H are the Council's trademarks. What this benchmark measures is not an audited TPC-H result and cannot be
compared with published ones.
"""
