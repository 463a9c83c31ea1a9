package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.DeviceCluster.GPU;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.NIC;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.asking;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.cards;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.selectors;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.dataformat.yaml.YAMLMapper;

final class DeviceSelectionTest {
  private final DeviceCluster cluster = new DeviceCluster(Settings.Mode.EXTENDER);
  private final Rig rig = cluster.rig;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void addNics() {
    cluster.slice(
        NIC,
        "a",
        """
        {name: slow, attributes: {speed: {int: 10}, firmware: {version: 1.2.0-rc.2}, model: {string: cx-5}, rdma: {bool: false}},
          capacity: {buffer: {value: 512Mi}}},
        {name: fast, attributes: {speed: {int: 400}, firmware: {version: 1.10.3}, model: {string: CX-7}, rdma: {bool: true},
          pci.example.com/root: {string: r1}}, capacity: {buffer: {value: 2Gi}}}""");
    rig.addNodes(0, "a");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "A.speed > 100",
        "A.speed >= 399.5",
        "A.rdma",
        "A.firmware.isGreaterThan(semver('1.9.0')) && A.firmware.minor() == 10",
        "!A.firmware.isLessThan(semver('v1.2', true))",
        "A.firmware.compareTo(semver('1.2.0-rc.10')) > 0",
        "A.firmware == semver('1.10.3')",
        "device.capacity['nic.example.com'].buffer.compareTo(quantity('1Gi')) >= 0",
        "device.capacity['nic.example.com'].buffer == quantity('2048Mi')",
        "device.capacity['nic.example.com'].buffer.sub(quantity('1Gi')).add(1).asInteger() == 1073741825",
        "'root' in device.attributes['pci.example.com']",
        "has(device.attributes['pci.example.com'].root)",
        "device.attributes['pci.example.com'].?root.orValue('') == 'r1'",
        "cel.bind(nic, A, nic.rdma && nic.model.lowerAscii().startsWith('cx'))",
        "A.model.matches('^CX') && A.model.find('[0-9]+') == '7' && A.model.indexOf('-') == 2",
        "sets.contains(['CX-7', 'CX-8'], [A.model])",
        "[A.speed, 20].min() == 20 && [1, A.speed].sum() == 401 && [5, 400].indexOf(A.speed) == 1",
        "[100, 200].all(least, A.speed > least) && !device.allowMultipleAllocations",
      })
  void selector_choosesAmongDevices(String expression) {
    addNics();
    cluster.show(
        "p",
        asking(
            NIC,
            "allocationMode: All, "
                + selectors(
                    expression.replaceAll("\\bA\\b", "device.attributes['nic.example.com']"))));
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/fast");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      device.attributes['pci.example.com'].root == 'r1' | fails on device nic.example.com/a/slow
      device.driver                                     | neither true nor false
      device.driver ==                                  | does not compile
      url('http://a').getHost() == 'a'                  | undeclared reference
      """)
  void selectorWithoutAnAnswer_keepsThePodWaiting_andSaysWhy(String expression, String why) {
    addNics();
    cluster.show("p", asking(NIC, selectors(expression)));
    cluster.assertWaits("p", why);
  }

  @Test
  void selectorThatLoopsTooLong_isStopped() {
    addNics();
    cluster.show(
        "p",
        asking(
            NIC,
            selectors(
                "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(i, ".repeat(9) + "true" + ")".repeat(9))));
    cluster.assertWaits("p", "fails on device", "10000");
  }

  @Test
  void selectorThatFailsOnlyOnANodeThatThePodCannotUse_isNoObstacle() {
    addNics();
    cluster.slice(NIC, "b", "{name: x, attributes: {lanes: {int: 4}}}");
    rig.addNodes(0, "b");
    Pod pod =
        cluster.claiming(
            rig.pod("p", 0),
            asking(NIC, selectors("device.attributes['nic.example.com'].lanes == 4")));
    pod.getSpec().setNodeSelector(Map.of("kubernetes.io/hostname", "b"));
    rig.show(pod);
    assertThat(cluster.schedule("p")).isEqualTo("b");
  }

  @Test
  void matchAttribute_comparesTypeAndValue() {
    cluster.slice(
        NIC,
        "a",
        "{name: text, attributes: {numa: {string: '1'}}}, {name: one, attributes: {numa: {int: 1}}}, {name: two, attributes: {nic.example.com/numa: {int: 1}}}");
    rig.addNodes(0, "a");
    cluster.show(
        "p", asking(NIC, "count: 2") + ", constraints: [{matchAttribute: nic.example.com/numa}]");
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactlyInAnyOrder("a/one", "a/two");
  }

  @Test
  void taintedDevice_goesOnlyToARequestThatToleratesIt_andStopsOneForAll() {
    cluster.slice(
        NIC,
        "a",
        "{name: ill, taints: [{key: xid, value: '79', effect: NoSchedule}]}, {name: well, taints: [{key: note, effect: None}]}");
    rig.addNodes(0, "a");
    cluster.show("all", asking(NIC, "allocationMode: All"));
    cluster.show("two", asking(NIC, "count: 2, tolerations: [{key: xid, value: '80'}]"));
    cluster.assertWaits("all", "NEVER_FITS");
    cluster.assertWaits("two", "NO_SUCH_DEVICES");
    cluster.show("p", asking(NIC, "count: 2, tolerations: [{key: xid, operator: Exists}]"));
    cluster.schedule("p");
    assertThat(cluster.status("p").at("/allocation/devices/results/0/tolerations/0/key").asString())
        .isEqualTo("xid");
  }

  private void poolSlice(String name, int generation, int count, String rest) {
    rig.put(
        Kind.RESOURCE_SLICE,
        name,
        "spec: {driver: %s, nodeName: a, pool: {name: a, generation: %d, resourceSliceCount: %d}, %s}"
            .formatted(NIC, generation, count, rest));
  }

  @Test
  void pool_countsInItsNewestGeneration_andForAllOnlyOnceComplete() {
    rig.addNodes(0, "a");
    poolSlice("old", 1, 1, "devices: [{name: gone}]");
    poolSlice("first", 2, 2, "devices: [{name: x}]");
    cluster.show("p", asking(NIC, "allocationMode: All"));
    cluster.assertWaits("p", "complete pools");
    poolSlice("second", 2, 2, "devices: [{name: x}]");
    cluster.assertWaits("p", "NO_SUCH_DEVICES");
    poolSlice("second", 2, 2, "devices: [{name: y}]");
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactlyInAnyOrder("a/x", "a/y");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void counters_limitDevices_inEitherLayout(boolean ownSlice) {
    rig.addNodes(0, "a");
    String counters = "sharedCounters: [{name: port, counters: {lanes: {value: '1'}}}]";
    String draws = "consumesCounters: [{counterSet: port, counters: {lanes: {value: 400m}}}]";
    String devices = "devices: [{name: x, %s}, {name: y, %<s}, {name: z, %<s}]".formatted(draws);
    if (ownSlice) {
      poolSlice("devices", 1, 2, devices);
      poolSlice("counters", 1, 2, counters);
    } else {
      poolSlice("both", 1, 1, devices + ", " + counters);
    }
    cluster.show("two", asking(NIC, "count: 2"));
    cluster.schedule("two");
    cluster.show("third", asking(NIC, "count: 1"));
    cluster.assertWaits("third", "DEVICES_IN_USE");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      allNodes: true, devices: [{name: x}]                             | count: 1                        | not local to one node
      nodeName: a, devices: [{name: x, allowMultipleAllocations: true}] | count: 1                        | allowMultipleAllocations
      nodeName: a, devices: [{name: x, bindingConditions: [Attached]}]  | count: 1                        | bindingConditions
      nodeName: a, devices: [{name: x}]                                | capacity: {requests: {rate: 1}} | consumable capacity
      """)
  void unsupportedFeature_isRefusedByName(String slice, String request, String name) {
    rig.addNodes(0, "a");
    rig.put(
        Kind.RESOURCE_SLICE, "s", "spec: {driver: %s, pool: {name: p}, %s}".formatted(NIC, slice));
    cluster.show("p", asking(NIC, request));
    cluster.assertWaits("p", name, "does not support");
  }

  @Test
  void extendedResourceThatOnlyAClassServes_isRefusedByName() {
    rig.put(Kind.DEVICE_CLASS, "fpga", "spec: {extendedResourceName: example.com/fpga}");
    rig.addNodes(0, "a");
    Pod pod = rig.pod("p", 0);
    pod.getSpec()
        .getContainers()
        .get(0)
        .getResources()
        .getRequests()
        .put("example.com/fpga", new Quantity("1"));
    rig.show(pod);
    cluster.assertWaits("p", "extended resource backed by DRA");
  }

  @Test
  void allocation_namesTheAlternative_andCarriesOnlyItsConfiguration() {
    addNics();
    rig.put(
        Kind.DEVICE_CLASS,
        NIC,
        "spec: {config: [{opaque: {driver: d, parameters: {of: class}}}], "
            + selectors("device.attributes['nic.example.com'].rdma")
            + "}");
    cluster.show(
        "p",
        """
        requests: [{name: r, firstAvailable: [{name: card, deviceClassName: gpu.nvidia.com}, {name: nic, deviceClassName: nic.example.com}]}],
        config: [{requests: [r/card], opaque: {driver: no}}, {requests: [r], opaque: {driver: parent}}, {opaque: {driver: all}}]""");
    cluster.schedule("p");
    assertThat(cluster.status("p"))
        .isEqualTo(
            YAMLMapper.shared()
                .readTree(
                    """
        allocation:
          devices:
            results: [{request: r/nic, driver: nic.example.com, pool: a, device: fast}]
            config:
              - {source: FromClass, requests: [r/nic], opaque: {driver: d, parameters: {of: class}}}
              - {source: FromClaim, requests: [r], opaque: {driver: parent}}
              - {source: FromClaim, opaque: {driver: all}}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
        reservedFor: [{resource: pods, name: p, uid: uid-p}]
        """));
  }

  @Test
  void adminAccess_takesNothing() {
    cluster.addNodes(1, "a");
    cluster.show("watcher", asking(GPU, "adminAccess: true"));
    cluster.schedule("watcher");
    rig.restart();
    cluster.show("p", cards(1));
    cluster.schedule("p");
    assertThat(
            cluster.status("watcher").at("/allocation/devices/results/0/adminAccess").asBoolean())
        .isTrue();
    assertThat(cluster.devices("p")).isEqualTo(cluster.devices("watcher"));
  }

  @Test
  void migInstances_costTheirPartOfACardInAQueue(@TempDir Path folder) throws IOException {
    cluster.deviceClass("mig", "device.attributes['gpu.nvidia.com'].type == 'mig'");
    String instance =
        "{name: gpu-%d-mig-3g40gb-9-%d, attributes: {type: {string: mig}, profile: {string: 3g.40gb}, productName: {string: NVIDIA A100}}}";
    cluster.slice(
        GPU,
        "a",
        String.join(
            ", ", instance.formatted(0, 0), instance.formatted(0, 4), instance.formatted(1, 0)));
    rig.addNodes(0, "a");
    rig.apply(
        Policy.read(
            Files.writeString(folder.resolve("p.yaml"), "queues: [{name: q, max: {gpu: 1}}]")));
    Stream.of("x", "y", "z")
        .forEach(name -> cluster.show(name, asking("mig", "count: 1"), "queue", "q"));
    cluster.schedule("x");
    cluster.schedule("y");
    cluster.assertWaits("z", "QUEUE_LIMIT", "0.856");
  }

  @Test
  void cardsOfBothThePluginAndTheDriver_countOnce() {
    cluster.cards("a", 2);
    rig.addNodes(2, "a");
    rig.show(rig.pod("plain", 1));
    rig.schedule("plain");
    cluster.show("p", cards(1));
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/gpu-" + rig.cards("p"));
    assertThat(rig.cards("p")).isNotEqualTo(rig.cards("plain"));
    rig.show(rig.pod("third", 1));
    cluster.assertWaits("third", "gpu");
  }

  @Test
  void computeDomainChannel_goesBesideThePluginsCards_onePodANode() {
    cluster.deviceClass("channel", "device.driver == 'compute-domain.nvidia.com'");
    Stream.of("a", "b")
        .forEach(node -> cluster.slice("compute-domain.nvidia.com", node, "{name: channel-0}"));
    rig.addNodes(8, "a", "b");
    Stream.of("m0", "m1")
        .forEach(
            name ->
                rig.show(cluster.claiming(rig.member(name, 4, 2), asking("channel", "count: 1"))));
    assertThat(List.of(cluster.schedule("m0"), cluster.schedule("m1")))
        .containsExactlyInAnyOrder("a", "b");
    rig.restart();
    rig.show(rig.pod("rest", 4));
    String node = rig.schedule("rest");
    assertThat(rig.cards("rest").split(",", -1))
        .hasSize(4)
        .doesNotContain(
            rig.cards(cluster.devices("m0").contains(node + "/channel-0") ? "m0" : "m1")
                .split(",", -1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void slicesThatVanishForAWhile_costNoGuarantee(boolean restart, @TempDir Path folder)
      throws IOException {
    cluster.addNodes(8, "a", "b");
    rig.policy =
        Policy.read(
            Files.writeString(
                folder.resolve("p.yaml"),
                "cells: {fromNodes: {}, virtualClusters: {red: {virtualCells: [{cellType: 8xH100, cellNumber: 1}]}}}"));
    rig.restart();
    cluster.show("p", cards(8), "tenant", "red");
    String node = cluster.schedule("p");
    rig.remove(Kind.RESOURCE_SLICE, node + GPU);
    if (restart) {
      rig.restart();
    }
    rig.loop.clusterEvents().refreshCells(rig.policy);
    rig.advance(5);
    cluster.cards(node, 8);
    rig.loop.clusterEvents().refreshCells(rig.policy);
    rig.advance(5);
    assertThat(rig.loop.state().dispatcher().record("ml/p#uid-p").orElseThrow().guaranteed())
        .isTrue();
    cluster.show("more", cards(1), "tenant", "red");
    cluster.assertWaits("more", "TENANT_QUOTA");
  }
}
