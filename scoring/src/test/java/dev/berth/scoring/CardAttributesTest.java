package dev.berth.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.berth.core.Scheduler;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The learning scores merge like cards and like claims, and must not merge unlike ones. */
class CardAttributesTest {
  @Test
  void gpu_everyAttributeButItsIndexTellsFreeCapacitiesApart() {
    Gpu plain = Gpu.of(0, "T4");
    Map<String, Gpu> others =
        Map.of(
            "model", Gpu.of(0, "H100"),
            "memory", plain.withMemory(1),
            "healthy", plain.withHealthy(false));

    assertThat(attributesOf(Gpu.class))
        .as("add a new attribute to FreeCapacity.alike and ShapePrices.CardType, then list it here")
        .containsExactlyInAnyOrderElementsOf(Sets.union(others.keySet(), Set.of("index")));
    assertThat(capacityWith(plain)).isEqualTo(capacityWith(plain));
    others.forEach(
        (name, gpu) -> assertThat(capacityWith(gpu)).as(name).isNotEqualTo(capacityWith(plain)));
  }

  @Test
  void gpuClaim_everyAttributeSurvivesInTheWorkloadsShapes() {
    GpuClaim claim = GpuClaim.of(2, Gpu.WHOLE, 1 << 30).withModels("T4");
    Pod pod = Pod.builder("p").gpuClaim(claim).gpuClaim(claim).build();

    assertThat(attributesOf(GpuClaim.class))
        .as(
            "add a new attribute to PodDemand.times, PodShape, TypicalPods.BY_FIELDS and"
                + " Packing.sharingCost, then set it in this test's claim")
        .containsExactlyInAnyOrder("count", "share", "memory", "models", "deviceRequest");
    assertThat(PodShape.summarize(Map.of(PodDemand.of(pod).get(0), 1)))
        .extracting(PodShape::claim)
        .containsExactly(GpuClaim.of(4, Gpu.WHOLE, 1 << 30).withModels("T4"));
  }

  private static FreeCapacity capacityWith(Gpu gpu) {
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(Node.builder("a").gpu(gpu).build());
    return FreeCapacity.of(scheduler.snapshot().nodes().get(0));
  }

  private static List<String> attributesOf(Class<?> model) {
    return Arrays.stream(model.getDeclaredMethods())
        .filter(m -> Modifier.isAbstract(m.getModifiers()) && m.getParameterCount() == 0)
        .map(Method::getName)
        .toList();
  }
}
