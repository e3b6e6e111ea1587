# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
What the physical function's driver lets a virtual function do. The tests are that function's
driver, and need --iommu --model vfs=4 --model port2=eth.
"""
