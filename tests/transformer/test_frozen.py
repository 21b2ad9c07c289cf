import pickle

import pytest
import torch

from kireme.transformer.frozen import Avx2Int8Linear, Int8Linear, PackedLinear

x86 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
ONEDNN = [pytest.param(kind, marks=x86) for kind in (PackedLinear, Avx2Int8Linear)]


@pytest.mark.parametrize("kind", [Int8Linear, *ONEDNN])
def test_a_stand_in_is_close_and_pickles(kind):
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(48, 96), torch.randn(48), torch.randn(7, 96)
    layer, expected = kind(weight, bias), rows @ weight.T + bias
    assert (layer(rows) - expected).norm() < 0.02 * expected.norm()
    torch.testing.assert_close(pickle.loads(pickle.dumps(layer))(rows), layer(rows))


@pytest.mark.parametrize("kind", [Int8Linear, *ONEDNN])
def test_the_largest_products_do_not_overflow(kind):
    weight, rows = torch.ones(32, 256), torch.ones(4, 256)
    weight[::2], rows[::2] = -1, -1
    torch.testing.assert_close(kind(weight, None)(rows), rows @ weight.T)
