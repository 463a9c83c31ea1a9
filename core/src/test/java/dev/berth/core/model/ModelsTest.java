package dev.berth.core.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.testing.EqualsTester;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelsTest {
  @ParameterizedTest
  @CsvSource({
    "cpu,500m,500",
    "cpu,.5,500",
    "cpu,1n,1",
    "cpu,2e3,2000000",
    "cpu,4P,4000000000000000000",
    "memory,1.5Gi,1610612736",
    "memory,1E,1000000000000000000",
    "memory,1E3,1000",
    "memory,100m,1",
    "memory,' +1k ',1000",
    "gpu,0.25,250"
  })
  void quantitiesParseExactly(String resource, String text, long amount) {
    assertThat(Resource.of(resource).parse(text)).isEqualTo(amount);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "-1", "1GB", "1K", "1 Gi", "1,5", "Gi", "4Ei", "1e999", "9223372036854775808"})
  void badQuantitiesAreRefusedByName(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Resource.MEMORY.parse(text))
        .withMessageContainingAll("memory is", text);
  }

  @Property(seed = "3")
  void formattedAmountsParseBack(
      @ForAll @LongRange(max = Resources.MAX) long any, @ForAll @IntRange(max = 61) int zeros) {
    long power = (long) Math.pow(10, zeros % 19);
    for (Resource resource : List.of(Resource.CPU, Resource.MEMORY, Resource.PODS)) {
      for (long amount : List.of(any, (any >> zeros) << zeros, any / power * power)) {
        assertThat(resource.parse(resource.format(amount))).isEqualTo(amount);
      }
    }
  }

  @Test
  void sumsSaturateAndAbsentIsNotZero() {
    Resources huge = Resources.parse(Map.of("memory", "4E", "fpga", "4E", "cpu", "0"));
    assertThat(huge.plus(huge).plus(huge).get(Resource.of("fpga"))).isEqualTo(Resources.MAX);
    assertThat(Resources.none().minus(huge).get(Resource.MEMORY)).isZero();
    assertThat(huge.names()).containsExactly(Resource.CPU, Resource.MEMORY, Resource.of("fpga"));
  }

  @Test
  void buildersNameThePlaceAndTheValue() {
    assertRefused(() -> Pod.builder("p").cpu("-5"), "pod \"p\": cpu is -5; use zero or more");
    assertRefused(() -> Pod.builder("p").request("gpu", "1.5"), "pod \"p\": gpu is 1.5");
    assertRefused(() -> Pod.builder("p").request("gpus", "1"), "did you mean \"gpu\"");
    assertRefused(() -> Pod.builder("p").request("CPU", "1"), "write \"cpu\"");
    assertRefused(() -> Pod.builder("p").build().withName(" "), "name is empty");
    assertRefused(() -> Node.builder("a").gpus(65, "T4"), "node \"a\": gpu count is 65");
    assertRefused(() -> Node.builder("a").allocatable("gpu", "1"), "list the cards");
    assertRefused(() -> GpuClaim.share(0), "asks for nothing");
    assertRefused(() -> GpuSet.of(1, 1), "listed twice");
    assertRefused(() -> Toleration.of(""), "key is empty");
    assertRefused(() -> Spread.of(Selector.any(), "zone", 0), "maxSkew is 0");
    assertRefused(
        () -> Selector.any().and("k", Selector.Operator.LESS_THAN, List.of("x")),
        "one whole number");
    assertRefused(() -> Profile.empty().plus(Score.of("s", (p, n) -> 0), 0), "weight is 0");
  }

  private static void assertRefused(Supplier<?> make, String message) {
    assertThatIllegalArgumentException().isThrownBy(make::get).withMessageContaining(message);
  }

  @Test
  void modelsAreValues() {
    Pod pod = Pod.builder("p").cpu("1").gpus(2).label("a", "b").hostPort(HostPort.of(80)).build();
    Node node = Node.builder("a").cpu("1").gpus(2, "T4").build();
    new EqualsTester()
        .addEqualityGroup(
            pod, pod.toBuilder().build(), pod.toBuilder().cpu("1000m").label("a", "b").build())
        .addEqualityGroup(pod.withName("q"))
        .addEqualityGroup(
            node, node.toBuilder().build(), node.withGpuHealthy(0, false).withGpuHealthy(0, true))
        .addEqualityGroup(
            node.toBuilder("b").build(), Node.builder("b").cpu("1").gpus(2, "T4").build())
        .addEqualityGroup(
            Resources.none(), Resources.none().with("fpga", "1").without(Resource.of("fpga")))
        .addEqualityGroup(Resources.none().with("cpu", "0"))
        .addEqualityGroup(Resource.of("fpga"), Resource.of("fpga"))
        .addEqualityGroup(GpuSet.of(63, 0), GpuSet.copyOf(List.of(0, 63)))
        .addEqualityGroup(Selector.of("a", "b"), Selector.of(Map.of("a", "b")))
        .addEqualityGroup(Selector.any())
        .addEqualityGroup(Selector.none())
        .testEquals();
  }

  @Test
  void podBuilder_leavesBuiltPodsAlone() {
    Pod.Builder builder =
        Pod.builder("p")
            .label("a", "1")
            .label("b", "2")
            .toleration(Toleration.of("x"))
            .toleration(Toleration.of("y"))
            .gpuShare(250);
    Pod first = builder.build();
    Pod same = first.toBuilder().build();

    builder.label("c", "3").toleration(Toleration.of("z"));
    first.toBuilder().label("c", "3").toleration(Toleration.of("z")).gpuClaim(GpuClaim.whole(1));

    assertThat(first).isEqualTo(same);
    assertThat(first.labels()).containsOnlyKeys("a", "b");
    assertThat(first.tolerations()).hasSize(2);
    assertThat(first.gpuClaims()).containsExactly(GpuClaim.share(250));
  }

  @Test
  void withModels_iterableThatCanBeWalkedOnce_replacesTheModels() {
    Iterator<String> once = List.of("T4", "L4").iterator();

    assertThat(GpuClaim.whole(1).withModels("A100").withModels(() -> once).models())
        .containsExactly("T4", "L4");
  }
}
