from small import model, x, y

model().fit(x, y, batch_size=8, epochs=2, verbose=0)
