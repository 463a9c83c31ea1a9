package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FitStorageTest {
  private static final String CARD = "nvidia.com/gpu: 1";
  private static final String GANG = "berth.dev/gang: train, berth.dev/min-member: '2'";
  private static final String MOUNTS =
      "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}],";
  private static final String NODES = node("a", 8) + "\n- " + node("b", 8);
  private static final String LOCAL =
      storageClass("kubernetes.io/no-provisioner", "WaitForFirstConsumer");
  private static final String ASKS =
      "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
  private static final String SET =
      workload(
          "StatefulSet",
          "replicas: 2\n  podManagementPolicy: Parallel\n  volumeClaimTemplates: [{metadata: {name: data}, spec: {"
              + ASKS
              + "}}]",
          GANG,
          "",
          CARD);

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  private static String storageClass(String provisioner, String mode) {
    return ("{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: %s, volumeBindingMode: %s, metadata: {name: usual,"
            + " annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}")
        .formatted(provisioner, mode);
  }

  private static String volume(String name, String node, String phase) {
    return ("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: usual, local: {path: /d},"
            + " accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions:"
            + " [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}}, status: {phase: %s}}")
        .formatted(name, node, phase);
  }

  private static String boundClaim(String name, String mode) {
    return ("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {pv.kubernetes.io/bind-completed: 'yes'}},"
            + " spec: {volumeName: used, accessModes: [%s]}, status: {phase: Bound}}")
        .formatted(name, mode);
  }

  @Test
  void boundClaim_decidesTheNode_evenIfTheManifestStatesItAgain() {
    String dump = list(NODES, volume("used", "b", "Bound"), boundClaim("data", "ReadWriteOnce"));
    String claim =
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {"
            + ASKS
            + "}}";
    assertThat(files.fit(dump, list(claim, pod("p", "", MOUNTS, CARD))).out())
        .contains("default/p on b");
  }

  @Test
  void missingClaim_countsOnlyIfTheDumpHasClaims() {
    String manifest = pod("p", "", MOUNTS, CARD);
    assertThat(files.fit(list(NODES), manifest).status()).isZero();
    Result result = files.fit(list(NODES, boundClaim("other", "ReadWriteOnce")), manifest);
    assertThat(result.out()).contains("claim \"data\" does not exist");
    assertThat(result.status()).isOne();
  }

  @Test
  void exclusiveClaim_ofARunningPodIsTaken() {
    String dump =
        list(
            NODES,
            pod("old", "", MOUNTS + " nodeName: b,", CARD),
            volume("used", "b", "Bound"),
            boundClaim("data", "ReadWriteOncePod"));
    Result result = files.fit(dump, pod("p", "", MOUNTS, CARD));
    assertThat(result.out()).contains("ReadWriteOncePod");
    assertThat(result.status()).isOne();
  }

  @Test
  void exclusiveClaim_servesOneReplica() {
    String dump = list(NODES, volume("used", "b", "Bound"), boundClaim("data", "ReadWriteOncePod"));
    assertThat(files.fit(dump, workload("Deployment", "replicas: 2", GANG, MOUNTS, CARD)).status())
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Immediate", "WaitForFirstConsumer"})
  void claimTemplates_ofAClassThatProvisionsFit(String mode) {
    String dump =
        list(
            NODES,
            storageClass("disk.example", mode),
            volume("used", "b", "Bound"),
            boundClaim("other", "ReadWriteOnce"));
    assertThat(files.fit(dump, SET).status()).isZero();
    assertThat(files.fit(list(NODES), SET).status()).isZero();
  }

  @Test
  void claimTemplates_needALocalVolumeEach_orTheClaimLeftBehind() {
    String spare = volume("spare", "a", "Available");
    assertThat(files.fit(list(NODES, LOCAL, spare), SET).status()).isOne();
    String dump =
        list(
            NODES,
            LOCAL,
            spare,
            volume("used", "b", "Bound"),
            boundClaim("data-train-0", "ReadWriteOnce"));
    assertThat(files.fit(dump, SET).out()).contains("train-0 on b", "train-1 on a");
  }
}
