// Netty's half of the comparison; group_bench.c does the same work the same way.
// The one argument, "nio" or "default", picks the kind of group.

import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.EventExecutorGroup;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

public final class NettyBench {
    private static final int TASKS = 2_000_000;
    private static final int ROUND_TRIPS = 5_000;
    private static final int WARM_UP_PASSES = 3;
    private static final int MEASURED_PASSES = 3;
    // Producers and children; 0 producers stands for submit-to-result.
    private static final int[][] ROWS = {{1, 2}, {1, 3}, {4, 2}, {4, 3}, {0, 2}};
    private static final Runnable EMPTY = () -> {};

    private static void produce(EventExecutorGroup group, int tasks) {
        for (int i = 0; i < tasks; i++)
            group.execute(EMPTY);
    }

    private static double timeTasks(EventExecutorGroup group, int producers) throws Exception {
        Thread[] threads = new Thread[producers];
        long start = System.nanoTime();
        for (int i = 0; i < producers; i++) {
            threads[i] = new Thread(() -> produce(group, TASKS / producers));
            threads[i].start();
        }
        for (Thread thread : threads)
            thread.join();
        for (EventExecutor child : group)
            child.submit(EMPTY).sync();
        return (System.nanoTime() - start) / (double) TASKS;
    }

    private static double timeRoundTrips(EventExecutorGroup group) throws Exception {
        long start = System.nanoTime();
        for (int i = 0; i < ROUND_TRIPS; i++)
            group.next().submit(EMPTY).sync();
        return (System.nanoTime() - start) / (double) ROUND_TRIPS;
    }

    private static void measure(boolean isNio, int producers, int children) throws Exception {
        EventExecutorGroup group =
            isNio ? new NioEventLoopGroup(children) : new DefaultEventExecutorGroup(children);
        for (int pass = 0; pass < WARM_UP_PASSES + MEASURED_PASSES; pass++) {
            double cost = producers > 0 ? timeTasks(group, producers) : timeRoundTrips(group);
            if (pass >= WARM_UP_PASSES)
                System.out.printf(Locale.ROOT, "%d-%d\t%.1f%n", producers, children, cost);
        }
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }

    public static void main(String[] arguments) throws Exception {
        for (int[] row : ROWS)
            measure(arguments[0].equals("nio"), row[0], row[1]);
    }
}
