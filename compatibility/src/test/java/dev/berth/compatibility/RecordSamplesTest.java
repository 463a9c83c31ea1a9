package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.cli.InProcess;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.PlacementRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class RecordSamplesTest {
  private static final Path PODS = Samples.v1("records/pods.yaml");

  @TempDir Path folder;

  @Test
  void strings_giveEveryField() throws IOException {
    assertThat(Files.readAllLines(Samples.v1("records/records.txt")))
        .map(PlacementRecord::parse)
        .containsExactly(
            PlacementRecord.of(List.of()),
            PlacementRecord.of(List.of(GpuSet.of(0, 2), GpuSet.of(3)))
                .withGuaranteed(true)
                .withCellTypes(Map.of(0, "SOCKET", 2, "SOCKET", 3, "NODE"))
                .withSucceeded(Map.of("", 1, "parameter server;é", 2))
                .withBackfilled(true)
                .withStartedAt(Instant.parse("2026-03-01T09:00:00.250Z"))
                .withSequence(7),
            PlacementRecord.of(List.of()).withGuaranteed(true));
  }

  @Test
  void string_ofAMovingPod_givesItsRankAndMoves() throws IOException {
    assertThat(PlacementRecord.parse(Files.readString(Samples.v1("records/moved.txt"))))
        .isEqualTo(
            PlacementRecord.of(List.of(GpuSet.of(0, 1)))
                .withStartedAt(Instant.parse("2026-03-01T09:00:00Z"))
                .withSequence(7)
                .withRank(3)
                .withMoves(2, Set.of("a", "node b"))
                .withMovingTo("c"));
  }

  @Test
  void string_ofAPodWithDevices_namesThem() throws IOException {
    assertThat(PlacementRecord.parse(Files.readString(Samples.v1("records/devices.txt"))))
        .isEqualTo(
            PlacementRecord.of(List.of(GpuSet.of(1)))
                .withDevices(
                    List.of(
                        AllocatedDevice.of("io", "card", Device.of("card1")),
                        AllocatedDevice.of("io", "link/fast", Device.of("nic 0")))));
  }

  @Test
  void string_ofALaterVersion_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PlacementRecord.parse("v999;gpus=0"))
        .withMessageContainingAll("v999", "version");
  }

  @Test
  void annotations_keepTheCards() throws IOException {
    assertThat(job(fit(PODS, "", "nodeName: spare,", 2)).at("/pods/0/gpus")).hasToString("[1,3]");
  }

  @Test
  void annotations_keepTheGuarantee() throws IOException {
    JsonNode job = job(fit(PODS, "berth.dev/tenant: green", "", 2));

    assertThat(job.get("reasons").toString()).contains("TENANT_QUOTA");
  }

  @Test
  void annotations_keepSucceededMembers() throws IOException {
    String third = "berth.dev/gang: train, berth.dev/min-member: '3', berth.dev/role: worker";
    Path forgetful = edited("done=worker:1;", "");

    assertThat(fit(PODS, third, "", 1).get("starts").asBoolean()).isTrue();
    assertThat(job(fit(forgetful, third, "", 1)).toString()).contains("TOO_FEW_MEMBERS");
  }

  @Test
  void annotations_keepWhoIsYoungest() throws IOException {
    assertThat(fit(PODS, "", "nodeName: shared, priority: 5,", 1).get("evicted"))
        .hasToString("[\"ml/b\"]");
  }

  @Test
  void annotations_ofALaterVersion_leaveThePodItsRoomButNoGuarantee() throws IOException {
    Path later = edited("\"v1;", "\"v999;");

    assertThat(fit(later, "", "nodeName: spare,", 3).get("starts").asBoolean()).isFalse();
    assertThat(fit(later, "berth.dev/tenant: green", "", 2).get("starts").asBoolean()).isTrue();
  }

  private Path edited(String from, String to) throws IOException {
    return Files.writeString(folder.resolve("pods.yaml"), Files.readString(PODS).replace(from, to));
  }

  private JsonNode fit(Path dump, String annotations, String spec, int cards) throws IOException {
    String pod =
        """
        kind: Pod
        metadata: {name: new, namespace: ml, annotations: {%s}}
        spec: {%s containers: [{name: main, resources: {limits: {nvidia.com/gpu: %d}}}]}
        """
            .formatted(annotations, spec, cards);
    Path manifest = Files.writeString(folder.resolve("new.yaml"), pod);
    return InProcess.berth(
            "fit",
            "--json",
            "--cluster",
            dump,
            "--policy",
            Samples.v1("records/policy.yaml"),
            manifest)
        .json();
  }

  private static JsonNode job(JsonNode answer) {
    return answer.get("jobs").valueStream().findFirst().orElseThrow();
  }
}
