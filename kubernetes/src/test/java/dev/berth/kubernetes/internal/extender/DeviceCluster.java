package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** A {@link Rig} whose API server keeps ResourceClaims, with versions and conflicts. */
final class DeviceCluster {
  static final String GPU = "gpu.nvidia.com";
  static final String NIC = "nic.example.com";

  final Rig rig;

  /** Runs before each write to a claim. */
  Consumer<Rig.Call> beforeWrite = call -> {};

  private final Map<String, ObjectNode> claims = new HashMap<>();
  private int version;

  DeviceCluster(Settings.Mode mode) {
    rig = new Rig(mode, Set.of("berth"));
    rig.server =
        call ->
            call.path().contains("/resourceclaims/") ? Optional.of(serve(call)) : Optional.empty();
    rig.list(Kind.RESOURCE_CLAIM, Kind.RESOURCE_CLAIM_TEMPLATE, Kind.RESOURCE_SLICE);
    deviceClass(
        GPU,
        "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'");
    deviceClass(NIC, "device.driver == 'nic.example.com'");
  }

  private Api.Answer serve(Rig.Call call) {
    String name = call.path().split("/", -1)[6];
    if (!call.method().equals("GET")) {
      beforeWrite.accept(call);
      JsonNode patch = Json.tree(call.body());
      if (!patch
          .at("/metadata/resourceVersion")
          .equals(claims.get(name).at("/metadata/resourceVersion"))) {
        return new Api.Answer(409, "{}");
      }
      String part = call.path().endsWith("/status") ? "status" : "metadata";
      store(
          name,
          claim ->
              patch
                  .path(part)
                  .forEachEntry(
                      (key, value) -> {
                        ObjectNode target = claim.withObjectProperty(part);
                        target.remove(key);
                        if (!value.isNull()) {
                          target.set(key, value);
                        }
                      }));
    }
    return new Api.Answer(200, Json.text(claims.get(name)));
  }

  /** Changes a claim at the server, ahead of the watch. */
  void store(String name, Consumer<ObjectNode> change) {
    change.accept(claims.get(name));
    claims
        .get(name)
        .withObjectProperty("metadata")
        .put("resourceVersion", "" + ++version)
        .put("uid", "uid-" + name);
  }

  void watch(String name) {
    rig.put(Kind.RESOURCE_CLAIM, name, claims.get(name).deepCopy());
  }

  void deviceClass(String name, String expression) {
    rig.put(Kind.DEVICE_CLASS, name, "spec: {" + selectors(expression) + "}");
  }

  static String selectors(String expression) {
    return "selectors: [{cel: {expression: " + Json.text(expression) + "}}]";
  }

  void slice(String driver, String node, String devices) {
    rig.put(
        Kind.RESOURCE_SLICE,
        node + driver,
        "spec: {driver: %s, nodeName: %s, pool: {name: %<s, generation: 1, resourceSliceCount: 1}, devices: [%s]}"
            .formatted(driver, node, devices));
  }

  /** Adds nodes that have cards through NVIDIA's driver alone. */
  void addNodes(int cards, String... names) {
    for (String name : names) {
      cards(name, cards);
    }
    rig.addNodes(0, names);
  }

  void cards(String node, int count) {
    slice(
        GPU,
        node,
        IntStream.range(0, count)
            .mapToObj(
                "{name: gpu-%d, attributes: {type: {string: gpu}, productName: {string: H100}}, capacity: {memory: {value: 80Gi}}}"
                    ::formatted)
            .collect(Collectors.joining(", ")));
  }

  static String asking(String deviceClass, String rest) {
    return "requests: [{name: r, exactly: {deviceClassName: %s, %s}}]".formatted(deviceClass, rest);
  }

  static String cards(int count) {
    return asking(GPU, "count: " + count);
  }

  void claim(String name, String devices) {
    claims.put(
        name, (ObjectNode) YAMLMapper.shared().readTree("spec: {devices: {" + devices + "}}"));
    store(name, claim -> {});
    watch(name);
  }

  /** Gives a pod a claim of its own name, as the controller makes one from a template. */
  Pod claiming(Pod pod, String devices) {
    String name = pod.getMetadata().getName();
    claim(name, devices);
    pod.getSpec().setResourceClaims(List.of(new PodResourceClaim("devices", null, "template")));
    pod.setStatus(new PodStatus());
    pod.getStatus().setResourceClaimStatuses(List.of(new PodResourceClaimStatus("devices", name)));
    return pod;
  }

  void show(String name, String devices, String... annotations) {
    rig.show(claiming(rig.pod(name, 0, annotations), devices));
  }

  static Pod sharing(Pod pod, String... claims) {
    pod.getSpec()
        .setResourceClaims(
            Stream.of(claims).map(claim -> new PodResourceClaim(claim, claim, null)).toList());
    return pod;
  }

  /** Allocates a card at the server, as another scheduler would. */
  void allocate(String claim, String node, String card, String forPod) {
    store(
        claim,
        object -> {
          object
              .withObjectProperty("metadata")
              .putArray("finalizers")
              .add("resource.kubernetes.io/delete-protection");
          object.set(
              "status",
              YAMLMapper.shared()
                  .readTree(
                      """
          allocation:
            devices: {results: [{request: r, driver: gpu.nvidia.com, pool: %s, device: %s}]}
            nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%1$s]}]}]}
          reservedFor: [{resource: pods, name: %3$s, uid: uid-%3$s}]
          """
                          .formatted(node, card, forPod)));
        });
  }

  /** Does as the controller does once a claim's last pod has gone. */
  void clear(String claim) {
    store(claim, object -> object.remove("status"));
    watch(claim);
  }

  /** Binds a pod, and has the watch show what that wrote. */
  String schedule(String pod) {
    String node = rig.schedule(pod);
    List.copyOf(claims.keySet()).forEach(this::watch);
    return node;
  }

  JsonNode status(String claim) {
    return claims.get(claim).path("status");
  }

  /** Each as {@code pool/device}. */
  List<String> devices(String claim) {
    return status(claim)
        .at("/allocation/devices/results")
        .valueStream()
        .map(it -> it.path("pool").asString() + "/" + it.path("device").asString())
        .toList();
  }

  List<String> reservedFor(String claim) {
    return status(claim)
        .path("reservedFor")
        .valueStream()
        .map(it -> it.path("name").asString())
        .toList();
  }

  void assertWaits(String pod, String... why) {
    assertThat(rig.filter(pod, rig.nodes.keySet().toArray(String[]::new)))
        .isNotIn(rig.nodes.keySet());
    rig.advance(1);
    assertThat(rig.get("/explain?pod=ml/" + pod).replace("\\\"", "\"")).contains(why);
  }
}
