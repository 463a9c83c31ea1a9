package dev.berth.formats.trace;

import com.google.common.collect.Comparators;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.formats.InputException;
import dev.berth.gang.model.Gang;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Reads the CSV files of Alibaba's 2023 GPU cluster trace, known as openb. A file is UTF-8 and at
 * most 32 MiB and 200,000 rows. Columns may come in any order and letter case, and others are
 * ignored. Thread-safe; each call takes time and memory linear in the rows.
 */
public final class OpenbTrace {
  private static final List<String> NODE_COLUMNS =
      List.of("sn", "cpu_milli", "memory_mib", "gpu", "model");
  private static final List<String> POD_COLUMNS =
      List.of("name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli");
  private static final List<String> LABEL_COLUMNS = List.of("zone", "rack");
  private static final int MAX_CARDS = 1_000_000;
  private static final int MEBIBYTE_SHIFT = 20;

  private OpenbTrace() {}

  /**
   * Reads the columns {@code sn,cpu_milli,memory_mib,gpu,model}, in the file's order. The columns
   * {@code zone} and {@code rack}, if they are there, become labels.
   *
   * @throws InputException if the file is unreadable or malformed, repeats a name, or has over a
   *     million cards
   */
  public static List<Node> readNodes(Path file) {
    Map<String, Integer> lines = new HashMap<>();
    AtomicInteger cards = new AtomicInteger();
    return CsvTable.read(
        file,
        NODE_COLUMNS,
        row -> {
          Node node = node(row, uniqueName(row, "sn", lines));
          if (cards.addAndGet(node.gpus().size()) > MAX_CARDS) {
            throw row.fault("sn", "the file passes " + MAX_CARDS + " cards here, so use fewer");
          }
          return node;
        });
  }

  /**
   * Reads the columns {@code name,cpu_milli,memory_mib,num_gpu,gpu_milli}, and {@code gpu_spec} if
   * it is there, in the file's order.
   *
   * @throws InputException if the file is unreadable or malformed, or repeats a name
   */
  public static List<Pod> readPods(Path file) {
    Map<String, Integer> lines = new HashMap<>();
    return CsvTable.read(file, POD_COLUMNS, row -> pod(row, uniqueName(row, "name", lines)));
  }

  /**
   * Reads each pod as a job that arrives at {@code creation_time}, in the queue that {@code qos}
   * names. It lasts from {@code scheduled_time}, or from its creation if it was never scheduled, to
   * {@code deletion_time}, and at least a second.
   *
   * @throws InputException as {@link #readPods} does, or if the file has no times, as the {@code
   *     multigpu} files have none
   */
  public static List<TraceJob> readJobs(Path file) {
    Map<String, Integer> lines = new HashMap<>();
    return CsvTable.read(file, POD_COLUMNS, row -> job(row, uniqueName(row, "name", lines)));
  }

  private static TraceJob job(CsvRow row, String name) {
    for (String column : List.of("creation_time", "deletion_time")) {
      if (!row.columns().containsKey(column)) {
        throw new InputException(
            row.file(),
            0,
            column,
            "the column is missing, so these pods cannot be replayed in time; openb's multigpu"
                + " files have no times, and suit only berth pack");
      }
    }
    Duration created = TimeCells.length(row, "creation_time");
    Duration began = row.has("scheduled_time") ? TimeCells.length(row, "scheduled_time") : created;
    Duration lasted = TimeCells.length(row, "deletion_time").minus(began);
    if (lasted.isNegative()) {
      throw row.fault("deletion_time", "write a time after the pod was created and scheduled");
    }
    Gang gang = Gang.builder(name).member(pod(row, name)).queue(row.text("qos")).build();
    return TraceJob.of(gang, created, Comparators.max(lasted, Duration.ofSeconds(1)));
  }

  private static String uniqueName(CsvRow row, String column, Map<String, Integer> lines) {
    String name = row.text(column);
    if (name.isBlank()) {
      throw row.fault(column, "give every row a name");
    }
    Integer earlier = lines.putIfAbsent(name, row.line());
    if (earlier != null) {
      throw row.fault(column, "line " + earlier + " has that name too, so rename or remove one");
    }
    return name;
  }

  private static Node node(CsvRow row, String name) {
    Resources allocatable = cpuAndMemory(row);
    int cards = (int) row.number("gpu", Gpu.MAX_PER_NODE);
    if (cards > 0 && row.text("model").isEmpty()) {
      throw row.fault("model", "name the model of the node's cards");
    }
    Node.Builder node = Node.builder(name).allocatable(allocatable).gpus(cards, row.text("model"));
    LABEL_COLUMNS.stream().filter(row::has).forEach(label -> node.label(label, row.name(label)));
    return node.build();
  }

  private static Pod pod(CsvRow row, String name) {
    Pod.Builder pod = Pod.builder(name).requests(cpuAndMemory(row));
    int cards = (int) row.number("num_gpu", Gpu.MAX_PER_NODE);
    int share = (int) row.number("gpu_milli", Gpu.WHOLE);
    if (cards == 0) {
      if (share > 0) {
        throw row.fault("gpu_milli", "write 0, since num_gpu is 0");
      }
      return pod.build();
    }
    if (cards > 1 && share < Gpu.WHOLE) {
      throw row.fault("gpu_milli", "write 1000, since a pod with several cards takes them whole");
    }
    if (share == 0) {
      throw row.fault("gpu_milli", "write 1 to 1000, since num_gpu is 1");
    }
    GpuClaim claim = GpuClaim.of(cards, share, 0).withModels(row.list("gpu_spec"));
    return pod.gpuClaim(claim).build();
  }

  private static Resources cpuAndMemory(CsvRow row) {
    long cpu = row.number("cpu_milli", Integer.MAX_VALUE);
    long mebibytes = row.number("memory_mib", Integer.MAX_VALUE);
    return Resources.none()
        .with(Resource.CPU, cpu)
        .with(Resource.MEMORY, mebibytes << MEBIBYTE_SHIFT);
  }
}
