package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.DeviceCluster.NIC;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.asking;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.selectors;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class DeviceTaintsTest {
  private final DeviceCluster cluster = new DeviceCluster(Settings.Mode.EXTENDER);
  private final Rig rig = cluster.rig;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void rule(String selector, String effect) {
    rig.put(
        Kind.DEVICE_TAINT_RULE,
        "rule",
        "spec: {deviceSelector: %s, taint: {key: ill, value: very, effect: %s}}"
            .formatted(selector, effect));
  }

  private void addNics() {
    cluster.slice(
        NIC,
        "a",
        "{name: x, attributes: {speed: {int: 100}}}, {name: y, attributes: {speed: {int: 400}}}, {name: z}");
    rig.addNodes(0, "a");
  }

  /** Takes the devices one by one, until none is left. */
  private String takeAll() {
    Set<String> taken = new TreeSet<>();
    for (String name : List.of("p0", "p1", "p2")) {
      cluster.show(name, asking(NIC, "count: 1"));
      if (rig.filter(name, "a").equals("a")) {
        cluster.schedule(name);
        taken.add(cluster.devices(name).get(0).substring("a/".length()));
      }
    }
    return String.join("", taken);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {}                                              | NoSchedule | ''
      {}                                              | None       | xyz
      null                                            | NoSchedule | xyz
      {device: x}                                     | NoExecute  | yz
      {driver: nic.example.com, pool: a, device: y}   | NoSchedule | xz
      {driver: gpu.nvidia.com}                        | NoSchedule | xyz
      {pool: b, device: x}                            | NoSchedule | xyz
      {deviceClassName: nic.example.com, device: z}   | NoSchedule | xy
      {deviceClassName: absent}                       | NoSchedule | xyz
      """)
  void rule_keepsRequestsOffTheDevicesThatItSelects(String selector, String effect, String left) {
    addNics();
    rule(selector, effect);
    assertThat(takeAll()).isEqualTo(left);
  }

  @Test
  void rule_appliesToLaterSlices_butNotWhereItsSelectorFails() {
    rule("{" + selectors("device.attributes['nic.example.com'].speed < 200") + "}", "NoSchedule");
    addNics();
    assertThat(takeAll()).isEqualTo("yz");
  }

  @Test
  void rule_followsItsClass() {
    addNics();
    rule("{deviceClassName: slow}", "NoSchedule");
    cluster.deviceClass("slow", "device.attributes['nic.example.com'].speed < 200");
    assertThat(takeAll()).isEqualTo("yz");
  }

  @Test
  void taintedDevices_goToThoseThatTolerateIt_andToOthersOnceTheRuleHasGone() {
    addNics();
    rule("{pool: a}", "NoSchedule");
    cluster.show("strict", asking(NIC, "count: 1"));
    cluster.show("tolerant", asking(NIC, "count: 1, tolerations: [{key: ill, value: very}]"));
    cluster.assertWaits("strict", "NO_SUCH_DEVICES");
    assertThat(cluster.schedule("tolerant")).isEqualTo("a");
    rig.remove(Kind.DEVICE_TAINT_RULE, "rule");
    assertThat(cluster.schedule("strict")).isEqualTo("a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"count: 1", "allocationMode: All"})
  void planWhoseDeviceIsTaintedSince_isNotWritten(String amount) {
    addNics();
    cluster.show("p", asking(NIC, amount));
    assertThat(rig.filter("p", "a")).isEqualTo("a");
    rule("{}", "NoSchedule");
    assertThat(rig.bind("p", "a")).contains("gone or changed");
    assertThat(cluster.devices("p")).isEmpty();
  }

  @Test
  void planForAll_isNotWritten_onceThereAreMore() {
    cluster.slice(NIC, "a", "{name: x}");
    rig.addNodes(0, "a");
    cluster.show("p", asking(NIC, "allocationMode: All"));
    assertThat(rig.filter("p", "a")).isEqualTo("a");
    cluster.slice(NIC, "a", "{name: x}, {name: y}");
    assertThat(rig.bind("p", "a")).contains("gone or changed");
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/x", "a/y");
  }

  @Test
  void requestForAll_mustTolerateEveryDeviceThatItMatches() {
    addNics();
    rule("{device: x}", "NoSchedule");
    cluster.show(
        "other", asking(NIC, "allocationMode: All, tolerations: [{key: old, operator: Exists}]"));
    cluster.assertWaits("other", "NO_SUCH_DEVICES", "not all of them are tolerated");
    cluster.show(
        "p", asking(NIC, "allocationMode: All, tolerations: [{key: ill, operator: Exists}]"));
    cluster.schedule("p");
    assertThat(cluster.devices("p")).containsExactly("a/x", "a/y", "a/z");
  }

  @Test
  void requestForAll_thatDoesNotTolerateOneTaintInASlice_leavesTheNextAlternative() {
    cluster.slice(NIC, "a", "{name: x, taints: [{key: ill, effect: NoSchedule}]}, {name: y}");
    rig.addNodes(0, "a");
    cluster.show(
        "p",
        "requests: [{name: r, firstAvailable: [{name: all, deviceClassName: %s, allocationMode: All, tolerations: [{key: old}]}, {name: one, deviceClassName: %<s}]}]"
            .formatted(NIC));
    cluster.schedule("p");
    assertThat(cluster.status("p").at("/allocation/devices/results/0/request").asString())
        .isEqualTo("r/one");
  }
}
