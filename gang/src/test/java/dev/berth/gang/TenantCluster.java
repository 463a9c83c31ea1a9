package dev.berth.gang;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Nodes n0, n1 and so on, of eight cards in pairs and sockets, and 64 CPUs. */
final class TenantCluster {
  final Dispatcher dispatcher;
  private Instant now = Instant.EPOCH;

  TenantCluster(CellConfig.Builder cells) {
    CellConfig config = cells.build();
    dispatcher = Dispatcher.builder().cells(config).build();
    config.impliedNodes().forEach(node -> dispatcher.putNode(node.toBuilder().cpu("64").build()));
    dispatch();
  }

  static CellConfig.Builder nodes(int count) {
    CellConfig.Builder cells =
        CellConfig.builder()
            .cellType("PAIR", "A100", 2)
            .cellType("SOCKET", "PAIR", 2)
            .nodeType("NODE", "SOCKET", 2)
            .sku("A100", Resources.none().with("cpu", "8"));
    for (int i = 0; i < count; i++) {
      cells.cell(PhysicalCell.ofType("NODE").withAddress("n" + i));
    }
    return cells;
  }

  static Pod pod(String name, int cards) {
    return Pod.builder(name).gpus(cards).build();
  }

  static Gang.Builder job(String name, String tenant, int cards) {
    return Gang.builder(name).member(pod(name, cards)).tenant(tenant);
  }

  static Pod daemon(String cpu) {
    return Pod.builder("agent").cpu(cpu).kind(Pod.Kind.DAEMON).build();
  }

  List<Action> dispatch() {
    now = now.plusSeconds(1);
    return dispatcher.dispatch(now);
  }

  List<Action> run(Gang.Builder gang) {
    dispatcher.submit(gang.build());
    return dispatch();
  }

  /** Such as {@code n0 [0, 1]}, or {@code nowhere}. */
  String seat(String pod) {
    return dispatcher.placement(pod).map(p -> p.node() + " " + p.gpus().toList()).orElse("nowhere");
  }

  List<String> guaranteed(String... pods) {
    return Stream.of(pods).filter(p -> dispatcher.record(p).orElseThrow().guaranteed()).toList();
  }
}
