package dev.berth.core.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlipsTest {
  @ParameterizedTest
  @CsvSource({
    "memory, 512m, write 512Mi",
    "memory, 2000m, write 2000Mi",
    "memory, 1.5, write 1.5Gi",
    "memory, 5e-1, a whole number of bytes",
    "memory, 7u, a whole number of bytes",
    "ephemeral-storage, 100m, write 100Mi",
    "hugepages-2Mi, 64m, write 64Mi",
    "rdma/hca, 0.5, use a whole number",
    "pods, 500m, use a whole number"
  })
  void partOfAUnit_isRefused_exceptByTheKubernetesReader(
      String resource, String quantity, String remedy) {
    String value = resource + " is \"" + quantity + "\"";

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Pod.builder("p").request(resource, quantity))
        .withMessageContainingAll("pod \"p\"", value, remedy);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Node.builder("n").allocatable(resource, quantity))
        .withMessageContainingAll("node \"n\"", value, remedy);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Resources.parse(Map.of(resource, quantity)))
        .withMessageContainingAll(value, remedy);
    assertThat(Resource.of(resource).parse(quantity)).isBetween(1L, 2L);
  }

  @Test
  void memoryInThousandthsOfAByte_isRefusedForPodsNodesAndCards() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Pod.builder("p").memory("512m"))
        .withMessage(
            "pod \"p\": memory is \"512m\", which means 0.512 bytes; write 512Mi, or a whole number of bytes");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Node.builder("n").memory("512m"))
        .withMessageContainingAll("node \"n\"", "512Mi");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Node.builder("n").gpus(8, "T4", "16384m"))
        .withMessageContainingAll("node \"n\": gpu memory", "16384Mi");
  }

  @ParameterizedTest
  @CsvSource({
    "memory, 1.1Gi, 1181116007",
    "memory, 0.1Ki, 103",
    "memory, 1288490188800m, 1288490189",
    "memory, 0m, 0",
    "memory, 2.0, 2",
    "memory, 512M, 512000000",
    "cpu, 0.0001, 1",
    "rdma/hca, 2000m, 2",
    "nvidia.com/mig-1g.5gb, 2, 2"
  })
  void quantityThatSaysWhatIsMeant_isTaken(String resource, String quantity, long amount) {
    Resource named = Resource.of(resource);

    assertThat(Pod.builder("p").request(resource, quantity).build().requests().get(named))
        .isEqualTo(amount);
    assertThat(Node.builder("n").allocatable(resource, quantity).build().allocatable().get(named))
        .isEqualTo(amount);
  }

  @ParameterizedTest
  @CsvSource({
    "nvidia.com/gpu",
    "NVIDIA.com/GPU",
    "amd.com/gpu",
    "gpu.intel.com/i915",
    "gpu.intel.com/xe",
    "gpu.intel.com/millicores",
    "gpu.intel.com/memory.max"
  })
  void vendorsNameForCards_isRefused(String resource) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Pod.builder("p").request(resource, "8"))
        .withMessageContainingAll("pod \"p\"", resource + " is \"8\"", "with gpus");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Node.builder("n").allocatable(resource, "8"))
        .withMessageContainingAll("node \"n\"", resource + " is \"8\"", "with gpus");
  }

  @Test
  void exactAmounts_rebuildWhateverAnAdapterMade() {
    Resource vendor = Resource.of("nvidia.com/gpu");
    Pod pod = Pod.builder("p").request(vendor, 2).request(Resource.MEMORY, 1).gpus(2).build();
    Node node = Node.builder("n").allocatable(vendor, 8).gpus(8, "T4").build();

    assertThat(pod.requests().get(vendor)).isEqualTo(2);
    assertThat(pod.toBuilder().build()).isEqualTo(pod);
    assertThat(Pod.builder("p").requests(pod.requests()).build()).isEqualTo(pod);
    assertThat(node.toBuilder().build()).isEqualTo(node);
  }
}
