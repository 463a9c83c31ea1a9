package dev.berth.examples;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;

/** A Spark-like job: it starts with a driver and two executors, grows, and gives extras back. */
public final class ElasticJob {
  private ElasticJob() {}

  public static void main(String[] args) {
    Dispatcher dispatcher = Dispatcher.builder().build();
    dispatcher.restore(List.of());
    dispatcher.putNode(Node.builder("a").cpu("10").build());
    Member driver = Member.of(Pod.builder("driver").cpu("2").build()).withRole("driver");
    dispatcher.create(
        Gang.builder("etl")
            .member(driver)
            .members(6, Pod.builder("executor").cpu("4").build())
            .minMember(3)
            .roleMinimum("driver", 1)
            .build());
    PrintingHost.settle(dispatcher);

    dispatcher.putNode(Node.builder("b").cpu("8").build());
    PrintingHost.settle(dispatcher);

    dispatcher.create(Gang.of(Pod.builder("query").cpu("4").priority(10).build()));
    PrintingHost.settle(dispatcher);
  }
}
