package dev.berth.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CardLayoutTest {
  private static final List<Integer> IN_ORDER = IntStream.range(0, 8).boxed().toList();
  private static final String PCIE =
      """
                 GPU0 GPU1 GPU2 GPU3 GPU4 GPU5 GPU6 GPU7 CPU Affinity
            GPU0  X   PIX  NODE NODE SYS  SYS  SYS  SYS  0-15
            GPU1 PIX   X   NODE NODE SYS  SYS  SYS  SYS  0-15
            GPU2 NODE NODE  X   PIX  SYS  SYS  SYS  SYS  0-15
            GPU3 NODE NODE PIX   X   SYS  SYS  SYS  SYS  0-15
            GPU4 SYS  SYS  SYS  SYS   X   PIX  NODE NODE 16-31
            GPU5 SYS  SYS  SYS  SYS  PIX   X   NODE NODE 16-31
            GPU6 SYS  SYS  SYS  SYS  NODE NODE  X   PIX  16-31
            GPU7 SYS  SYS  SYS  SYS  NODE NODE PIX   X   16-31
            """;

  @Test
  void dgx1_hasDoublyLinkedPairs_inTwoQuads() {
    CardLayout layout =
        CardLayout.fromNvidiaSmi(
            """
                 GPU0 GPU1 GPU2 GPU3 GPU4 GPU5 GPU6 GPU7 CPU Affinity
            GPU0  X   NV1  NV1  NV2  NV2  SYS  SYS  SYS  0-19,40-59
            GPU1 NV1   X   NV2  NV1  SYS  NV2  SYS  SYS  0-19,40-59
            GPU2 NV1  NV2   X   NV2  SYS  SYS  NV1  SYS  0-19,40-59
            GPU3 NV2  NV1  NV2   X   SYS  SYS  SYS  NV1  0-19,40-59
            GPU4 NV2  SYS  SYS  SYS   X   NV1  NV1  NV2  20-39,60-79
            GPU5 SYS  NV2  SYS  SYS  NV1   X   NV2  NV1  20-39,60-79
            GPU6 SYS  SYS  NV1  SYS  NV1  NV2   X   NV2  20-39,60-79
            GPU7 SYS  SYS  SYS  NV1  NV2  NV1  NV2   X   20-39,60-79
            """);
    assertThat(layout).isEqualTo(CardLayout.of(List.of(0, 3, 1, 2, 4, 7, 5, 6), List.of(2, 2, 2)));
  }

  @Test
  void dgxA100_isFlat_whateverItsNetworkCards() {
    CardLayout layout =
        CardLayout.fromNvidiaSmi(
            """
                 GPU0 GPU1 GPU2 GPU3 GPU4 GPU5 GPU6 GPU7 NIC0 CPU Affinity NUMA Affinity
            GPU0  X   NV12 NV12 NV12 NV12 NV12 NV12 NV12 PXB  48-63        3
            GPU1 NV12  X   NV12 NV12 NV12 NV12 NV12 NV12 PXB  48-63        3
            GPU2 NV12 NV12  X   NV12 NV12 NV12 NV12 NV12 SYS  16-31        1
            GPU3 NV12 NV12 NV12  X   NV12 NV12 NV12 NV12 SYS  16-31        1
            GPU4 NV12 NV12 NV12 NV12  X   NV12 NV12 NV12 SYS  112-127      7
            GPU5 NV12 NV12 NV12 NV12 NV12  X   NV12 NV12 SYS  112-127      7
            GPU6 NV12 NV12 NV12 NV12 NV12 NV12  X   NV12 SYS  80-95        5
            GPU7 NV12 NV12 NV12 NV12 NV12 NV12 NV12  X   SYS  80-95        5
            NIC0 PXB  PXB  SYS  SYS  SYS  SYS  SYS  SYS   X

            Legend:

              X    = Self
              NV#  = A bonded set of # NVLinks

            NIC Legend:

              NIC0: mlx5_0
            """);
    assertThat(layout).isEqualTo(CardLayout.of(IN_ORDER, List.of(8)));
  }

  @Test
  void pcie_hasSwitchesAndSockets_howeverItWasCopied() {
    CardLayout expected = CardLayout.of(IN_ORDER, List.of(2, 2, 2));
    assertThat(CardLayout.fromNvidiaSmi(PCIE)).isEqualTo(expected);
    String pasted =
        "$ nvidia-smi topo -m\n\t\033[4m"
            + PCIE.strip().replaceAll(" +", "\t").replace("\n", "\r\n");
    assertThat(CardLayout.fromNvidiaSmi(pasted)).isEqualTo(expected);
  }

  @Test
  void unevenGroups_andALoneCard_makeNoLevel() {
    assertThat(
            CardLayout.fromNvidiaSmi(
                    "GPU0 GPU1 GPU2\nGPU0 X PIX SYS\nGPU1 PIX X SYS\nGPU2 SYS SYS X")
                .fanouts())
        .containsExactly(3);
    assertThat(CardLayout.fromNvidiaSmi("GPU0 CPU Affinity\nGPU0 X 0-7").fanouts())
        .containsExactly(1);
  }

  @ParameterizedTest
  @CsvSource({
    "No devices were found, there is no GPU matrix",
    "GPU0 X PIX|GPU1 PIX X, line 1: expected the header",
    "GPU0 GPU1|GPU0 X PIX, the row of GPU1 is missing",
    "GPU0 GPU1|GPU0 X|GPU1 PIX X, line 2: too few links",
    "GPU0 GPU1|GPU0 X PIX|GPU1 USB X, line 3: link",
    "GPU0 GPU1|GPU0 X PIX|GPU0 X PIX, line 3: GPU0 is repeated"
  })
  void damagedOutput_isRefused(String lines, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CardLayout.fromNvidiaSmi(lines.replace('|', '\n')))
        .withMessageStartingWith(message);
  }
}
