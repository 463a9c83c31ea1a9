package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * On seeded random slices and claims, Berth finds an allocation exactly when the real
 * kube-scheduler does. Each gets its own copy of each case. {@code -Dberth.deviceCases=300} makes a
 * longer run.
 */
final class DeviceParityTest extends DeviceTestBase {
  private static final int CASES = Integer.getInteger("berth.deviceCases", 24);
  private static final String BERTH = "berth";
  private static final String STOCK = "default-scheduler";

  /** With the gate off an API server drops counters from slices, so those cases have none. */
  @ParameterizedTest(name = "DRAPartitionableDevices={0}, DRADeviceTaints={1}")
  @CsvSource({"false, false", "true, false", "false, true"})
  void berth_allocatesExactlyWhenKubeSchedulerDoes(boolean gate, boolean taints) {
    Berth berth = shippedPair().berth();
    createClass(RandomDevices.ANY, "true");
    List<RandomDevices> cases =
        IntStream.range(0, CASES).mapToObj(seed -> new RandomDevices(seed, gate, taints)).toList();
    for (String scheduler : List.of(BERTH, STOCK)) {
      IntStream.range(0, CASES)
          .parallel()
          .forEach(seed -> createCase(scheduler + "-" + seed, cases.get(seed)));
    }
    for (String scheduler : List.of(BERTH, STOCK)) {
      IntStream.range(0, CASES)
          .parallel()
          .forEach(seed -> createPod(scheduler, scheduler + "-" + seed, cases.get(seed)));
    }
    // It starts last, so that it refuses no pod for an object that it has yet to see.
    Child stock =
        KubeScheduler.startDefault(
            "--feature-gates=DRAPartitionableDevices=" + gate + ",DRADeviceTaints=" + taints);
    try {
      stock.await(
          "every pod has been tried",
          () ->
              pods(STOCK).stream()
                  .allMatch(pod -> Pods.condition(pod, "PodScheduled").isPresent()));
    } finally {
      stock.kill();
    }
    Await.until(
        "Berth has judged every pod",
        () -> pods(BERTH).stream().allMatch(pod -> Pods.isBound(pod) || isRefused(berth, pod)));

    Map<String, Pod> bound = bound();
    Map<String, ResourceClaim> claims =
        claims().stream().collect(Collectors.toMap(it -> it.getMetadata().getName(), it -> it));
    List<String> differences = new ArrayList<>();
    for (int seed = 0; seed < CASES; seed++) {
      String name = BERTH + "-" + seed;
      if (bound.containsKey(name)) {
        cases
            .get(seed)
            .check(
                claimNames(name, cases.get(seed)).stream()
                    .map(
                        claim ->
                            results(claims.get(claim)).stream()
                                .map(
                                    it ->
                                        new RandomDevices.Result(
                                            it.getRequest(), it.getDriver(), it.getDevice()))
                                .toList())
                    .toList());
      }
      boolean stockFits = bound.containsKey(STOCK + "-" + seed);
      if (bound.containsKey(name) != stockFits
          && (stockFits || !mayLeakCounters(gate, cases.get(seed)))) {
        differences.add(
            "seed %d fits only for %s".formatted(seed, bound.containsKey(name) ? BERTH : STOCK));
      }
    }
    assertThat(differences).isEmpty();
    assertThat(bound.size() / 2).as("cases that fit").isBetween(CASES / 5, CASES * 4 / 5);
  }

  /**
   * kube-scheduler 1.34.3 keeps the counters of a device that a constraint rejects, and so misses
   * some valid allocations: https://github.com/kubernetes/kubernetes/issues/140436.
   */
  private static boolean mayLeakCounters(boolean gate, RandomDevices drawn) {
    return gate && drawn.claims.stream().anyMatch(claim -> !claim.matching().isEmpty());
  }

  private static boolean isRefused(Berth berth, Pod pod) {
    return Pods.isUnschedulable(pod)
        && berth
            .explain(pod)
            .path("reasons")
            .toString()
            .matches(
                ".*(NO_SUCH_DEVICES|DEVICES_IN_USE|DEVICE_CONSTRAINT|INSUFFICIENT_RESOURCE).*");
  }

  private static List<String> claimNames(String name, RandomDevices drawn) {
    return IntStream.range(0, drawn.claims.size()).mapToObj(i -> name + "-" + i).toList();
  }

  /** kube-scheduler 1.34.3 mixes up the counters of two drivers' pools that have one name. */
  private static String poolOf(String node, String driver) {
    return node + "/" + driver;
  }

  private void createCase(String name, RandomDevices drawn) {
    drawn.taints.forEach(
        (device, key) ->
            createTaintRule(
                String.join(".", name, device.name(), device.driver()),
                "pool: %s, device: %s".formatted(poolOf(name, device.driver()), device.name()),
                key));
    for (RandomDevices.Device device : drawn.taken) {
      createClaim(name + "-taken", "requests: [{name: r, exactly: {deviceClassName: any}}]");
      String status =
          """
          status:
            allocation:
              devices: {results: [{request: r, driver: %s, pool: %s, device: %s}]}
              nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]}
          """
              .formatted(device.driver(), poolOf(name, device.driver()), device.name(), name);
      client
          .resources(ResourceClaim.class)
          .inNamespace(namespace)
          .withName(name + "-taken")
          .subresource("status")
          .patch(YAMLMapper.shared().readTree(status).toString());
    }
    List.of(GPU, NIC)
        .forEach(driver -> createSlice(driver, name, poolOf(name, driver), drawn.slice(driver)));
    create(node(name));
    for (int i = 0; i < drawn.claims.size(); i++) {
      createClaim(claimNames(name, drawn).get(i), drawn.claims.get(i).yaml());
    }
  }

  private void createPod(String scheduler, String name, RandomDevices drawn) {
    create(
        pod(name)
            .label("app", scheduler)
            .onlyOn(TestNode.HOSTNAME, name)
            .spec(spec -> spec.setSchedulerName(scheduler))
            .spec(
                "resourceClaims: "
                    + claimNames(name, drawn).stream()
                        .map("{name: %s, resourceClaimName: %<s}"::formatted)
                        .toList()));
  }
}
