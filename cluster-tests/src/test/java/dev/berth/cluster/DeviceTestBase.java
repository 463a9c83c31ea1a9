package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.AllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Adds classes for cards and NICs, and afterwards checks that no device is allocated twice. */
abstract class DeviceTestBase extends ClusterTestBase {
  static final String GPU = "gpu.nvidia.com";
  static final String NIC = "nic.example.com";
  private static final String API = "/apis/resource.k8s.io/v1/";
  private static final String RULES = "/apis/resource.k8s.io/v1alpha3/devicetaintrules";

  @BeforeEach
  final void createClasses() {
    Stream.of(GPU, NIC).forEach(driver -> createClass(driver, "device.driver == '" + driver + "'"));
  }

  @AfterEach
  final void checkAndRemoveDevices() {
    List<String> taken =
        claims().stream()
            .flatMap(claim -> results(claim).stream())
            .filter(it -> !Boolean.TRUE.equals(it.getAdminAccess()))
            .map(DeviceTestBase::deviceOf)
            .toList();
    empty();
    deleteTaintRules();
    Stream.of("resourceslices", "deviceclasses", "namespaces/" + namespace + "/resourceclaims")
        .forEach(path -> client.raw(API + path, "DELETE", null));
    Await.eventually(() -> assertThat(claims()).isEmpty());
    assertThat(taken).doesNotHaveDuplicates();
  }

  /** Posts an object of resource.k8s.io, from its name and the YAML of its spec. */
  final void post(String path, String name, String spec) {
    postTo(API + path, name, spec);
  }

  private void postTo(String path, String name, String spec) {
    String yaml = "{metadata: {name: %s}, spec: {%s}}".formatted(name, spec);
    client.raw(path, "POST", YAMLMapper.shared().readTree(yaml).toString());
  }

  final void createTaintRule(String name, String selector, String key) {
    postTo(
        RULES,
        name,
        "deviceSelector: {%s}, taint: {key: %s, effect: NoSchedule}".formatted(selector, key));
  }

  final void deleteTaintRules() {
    client.raw(RULES, "DELETE", null);
  }

  final void createClass(String name, String expression) {
    post("deviceclasses", name, "selectors: [{cel: {expression: \"%s\"}}]".formatted(expression));
  }

  /** Creates the only slice of a node's pool. */
  final void createSlice(String driver, String node, String rest) {
    createSlice(driver, node, node, rest);
  }

  final void createSlice(String driver, String node, String pool, String rest) {
    post(
        "resourceslices",
        node + "-" + driver,
        "driver: %s, nodeName: %s, pool: {name: %s, generation: 1, resourceSliceCount: 1}, %s"
            .formatted(driver, node, pool, rest));
  }

  final void createClaim(String name, String devices) {
    post("namespaces/" + namespace + "/resourceclaims", name, "devices: {" + devices + "}");
  }

  final void createTemplate(String name, String deviceClass, int count) {
    post(
        "namespaces/" + namespace + "/resourceclaimtemplates",
        name,
        "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: %s, count: %d}}]}}"
            .formatted(deviceClass, count));
  }

  final List<ResourceClaim> claims() {
    return client.resources(ResourceClaim.class).inNamespace(namespace).list().getItems();
  }

  static List<DeviceRequestAllocationResult> results(ResourceClaim claim) {
    AllocationResult allocation =
        claim.getStatus() == null ? null : claim.getStatus().getAllocation();
    return allocation == null ? List.of() : allocation.getDevices().getResults();
  }

  /** As {@code driver/pool/device}. */
  static String deviceOf(DeviceRequestAllocationResult result) {
    return String.join("/", result.getDriver(), result.getPool(), result.getDevice());
  }
}
