package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.parse;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.StringJoiner;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestsTest {
  private static final String SIDECAR = "{restartPolicy: Always, resources: {requests: {cpu: 1}}}";
  private static final String INIT = "{resources: {requests: {cpu: 4}}}";
  private static final String MAIN = "containers: [{resources: {requests: {cpu: 2}}}]\n";

  private static Pod of(String spec) {
    TranslatedPod translated = translate(podOf(spec));
    assertThat(translated.refusal()).isEmpty();
    return translated.pod();
  }

  private static long cpu(String spec) {
    return of(spec).requests().get(Resource.CPU);
  }

  @Test
  void sidecarBeforeAnInitContainer_addsToIt() {
    String before = MAIN + "initContainers: [" + SIDECAR + ", " + INIT + "]\n";
    String after = MAIN + "initContainers: [" + INIT + ", " + SIDECAR + "]\n";
    assertThat(cpu(before)).isEqualTo(5000);
    assertThat(cpu(after)).isEqualTo(4000);
    assertThat(cpu(before + "overhead: {cpu: 250m}")).isEqualTo(5250);

    Dispatcher dispatcher = Dispatcher.builder().build();
    dispatcher.putNode(Node.builder("a").cpu("4").build());
    assertThat(dispatcher.dryRun(Gang.of(of(before))).status().placements()).isEmpty();
    assertThat(dispatcher.dryRun(Gang.of(of(after))).status().placements()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"Infeasible, 200, 3000", "Deferred, 200, 200000", "Deferred, 1, 3000"})
  void pendingResize_holdsItsNewAmountUnlessThatCanNeverFit(String reason, int asked, long held) {
    io.fabric8.kubernetes.api.model.Pod pod =
        podOf("containers: [{name: main, resources: {requests: {cpu: %d}}}]".formatted(asked));
    pod.setStatus(
        new PodStatusBuilder()
            .addNewCondition()
            .withType("PodResizePending")
            .withStatus("True")
            .withReason(reason)
            .endCondition()
            .addNewContainerStatus()
            .withName("main")
            .addToAllocatedResources("cpu", new Quantity("2"))
            .withNewResources()
            .addToRequests("cpu", new Quantity("3"))
            .endResources()
            .endContainerStatus()
            .build());
    assertThat(translate(pod).pod().requests().get(Resource.CPU)).isEqualTo(held);
  }

  @Property(seed = "11", tries = 200)
  void effectiveRequest_isThePeakOverThePodsLife(@ForAll("initCpus") List<Integer> inits) {
    StringJoiner list = new StringJoiner(", ", "initContainers: [", "]");
    long sidecars = 0;
    long peak = 0;
    for (int cpus : inits) {
      list.add(
          "{%sresources: {requests: {cpu: %d}}}"
              .formatted(cpus < 0 ? "restartPolicy: Always, " : "", Math.abs(cpus)));
      peak = Math.max(peak, sidecars + Math.abs(cpus));
      sidecars += Math.max(0, -cpus);
    }
    assertThat(cpu(MAIN + list)).isEqualTo(1000 * Math.max(peak, sidecars + 2));
  }

  /** Negative amounts stand for sidecars. */
  @Provide
  Arbitrary<List<Integer>> initCpus() {
    return Arbitraries.integers().between(-4, 12).list().ofMaxSize(5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          containers: [{resources: {limits: {cpu: 3}}}] | 3000
          containers: [{resources: {limits: {cpu: 3}, requests: {cpu: 0}}}] | 0
          containers: [{resources: {requests: {cpu: 0.5}}}, {resources: {requests: {cpu: 1e0}}}] | 1500
          {containers: [{resources: {requests: {cpu: 1}}}], resources: {requests: {cpu: 6}}, overhead: {cpu: 1}} | 7000
          {containers: [{resources: {requests: {cpu: 1}}}], resources: {limits: {cpu: 6}}} | 1000
          {containers: [{name: c}], resources: {limits: {cpu: 6}}} | 6000
          """)
  void limitsAndPodLevelAmounts_areDefaultedAsAtAdmission(String spec, long millicores) {
    assertThat(cpu(spec)).isEqualTo(millicores);
  }

  @Test
  void standIns_countForEachContainer_andNotForFit() {
    Pod pod =
        of("containers: [{name: a}, {name: b}, {resources: {requests: {cpu: 0, memory: 1Mi}}}]");
    assertThat(pod.assumedRequest(Resource.CPU)).isEqualTo(200);
    assertThat(pod.assumedRequest(Resource.MEMORY)).isEqualTo(401L << 20);
    assertThat(pod.requests().get(Resource.CPU)).isZero();
    assertThat(of("containers: [{name: a}]").assumedRequest(Resource.CPU)).isEqualTo(100);
  }

  @Test
  void containerBeingShrunk_stillHoldsItsOldAmount() {
    io.fabric8.kubernetes.api.model.Pod pod =
        podOf("{nodeName: a, containers: [{name: c, resources: {requests: {cpu: 1}}}]}");
    pod.setStatus(
        parse("containerStatuses: [{name: c, resources: {requests: {cpu: 3}}}]", PodStatus.class));
    assertThat(translate(pod).pod().requests().get(Resource.CPU)).isEqualTo(3000);
  }

  @Test
  void cards_areOneClaimForEachContainer_andInitContainersReuseThem() {
    String spec =
        """
        containers: [{resources: {limits: {nvidia.com/gpu: 2}}}, {name: log}, {resources: {limits: {nvidia.com/gpu: 1}}}]
        initContainers: [{resources: {limits: {nvidia.com/gpu: %d}}}]
        """;
    assertThat(of(spec.formatted(3)).gpuClaims())
        .containsExactly(GpuClaim.whole(2), GpuClaim.whole(1));
    assertThat(of(spec.formatted(8)).requests().get(Resource.GPU)).isEqualTo(8000);
  }

  @Test
  void intelTotals_areSplitOverTheCards_roundingUp() {
    Pod pod =
        of(
            "containers: [{resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/millicores: 1201, gpu.intel.com/memory.max: 8Gi}}}]");
    assertThat(pod.gpuClaims()).containsExactly(GpuClaim.of(2, 601, 4L << 30));
    assertThat(pod.requests().extendedNames()).containsExactly(Resource.of("gpu.intel.com/i915"));
  }

  @Test
  void shareAnnotations_applyToEachCardAskedFor_orToOne() {
    assertThat(translate(annotated(MAIN, Keys.GPU_SHARE, "0.25")).pod().gpuClaims())
        .containsExactly(GpuClaim.share(250));
    assertThat(translate(annotated(MAIN, Keys.GPU_MEMORY, "8Gi")).pod().gpuClaims())
        .containsExactly(GpuClaim.memory(8L << 30));
    String two = "containers: [{resources: {limits: {amd.com/gpu: 2}}}]";
    assertThat(
            translate(annotated(two, Keys.GPU_SHARE, "500m", Keys.GPU_MEMORY, "1Gi"))
                .pod()
                .gpuClaims())
        .containsExactly(GpuClaim.of(2, 500, 1 << 30));
  }
}
